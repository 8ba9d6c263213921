"""All of MLflow, and the plots and reports that go into it."""
