# What the issue says. To correct perfrepro, edit this and run the same command again.
format: 1
title: It is slow

# Nothing is measured until this is settled and removed.
question: The issue holds no Python code that could be read as a script. What is slow, and what is it compared with?
