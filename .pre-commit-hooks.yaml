- id: ndops-generate
  name: ndops generate
  description: Regenerate the package that [tool.ndops] in pyproject.toml describes.
  entry: ndops generate --tracked
  language: python
  pass_filenames: false
  always_run: true
- id: ndops-check
  name: ndops generate --check
  description: Fail if the package that [tool.ndops] describes is out of date.
  entry: ndops generate --check --tracked
  language: python
  pass_filenames: false
  always_run: true
