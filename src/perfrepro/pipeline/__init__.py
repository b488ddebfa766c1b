"""What the Snakemake rules call: a plan, its answers to the rules, and the jobs."""
