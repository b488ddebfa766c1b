format: 1
as_of: '2024-01-01'
python:
- '3.12'
cuda:
  cpu: []
packages:
- gem==1.0
conda: []
