"""The kinds of `Reason`, by topic. `report/wording` has a module of the same name for each."""
