format: 1
as_of: '2024-03-01'
python:
- '3.12'
cuda:
  cpu: []
packages:
- cog==3.0
conda: []
