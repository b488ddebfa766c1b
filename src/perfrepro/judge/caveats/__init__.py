"""What was noticed and could not be accounted for. Each module looks for one kind."""
