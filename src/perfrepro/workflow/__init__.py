"""What the Snakemake rules need: the plan, resources and SLURM."""
