"""The typed values that cross the borders between packages."""
