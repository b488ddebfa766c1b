"""A sweep as passes of Snakemake, each over the jobs that are due."""
