"""One module for each question: typed options in, typed results out."""
