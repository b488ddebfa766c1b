"""What was measured, as code that runs without perfrepro. Nothing here runs it."""
