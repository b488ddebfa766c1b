format: 1
as_of: '2024-02-01'
python:
- '3.12'
cuda:
  cpu: []
packages:
- gem==2.0
conda: []
