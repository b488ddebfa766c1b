"""The machine: its cores, load, GPU, processes, and whose turn it is."""
