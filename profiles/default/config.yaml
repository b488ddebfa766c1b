# Snakemake reads this on every run, and its keys override those of other profiles.
nolock: true # perfrepro's own lock dies with its process, so there is never one to clear
rerun-incomplete: true
force-use-threads: true # each rule starts its own process anyway
quiet: [host]
