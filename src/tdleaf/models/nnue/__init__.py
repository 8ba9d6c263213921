"""An efficiently updatable neural network (NNUE) with one hidden layer."""
