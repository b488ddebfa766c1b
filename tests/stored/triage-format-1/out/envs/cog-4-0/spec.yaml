format: 1
as_of: '2024-04-01'
python:
- '3.12'
cuda:
  cpu: []
packages:
- cog==4.0
conda: []
