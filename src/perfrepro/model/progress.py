"""Progress travels as lines of text, also between processes."""

# Ends a line that says what is going on. A terminal shows it until the next line, with a bar if it
# holds "N of M".
ONGOING = " ..."
