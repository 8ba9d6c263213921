"""Models over the features that a stock game lists: a net, and a table."""
