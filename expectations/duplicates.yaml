# One visit has one sample, and one analysis belongs to one site.
expectations:
  # A second sample for a site and day, which the file does not call a duplicate.
  - type: expect_column_values_to_be_in_set
    kwargs: {column: is_repeat, value_set: [false]}
    meta: {check: duplicate, severity: flag}

  # analysis_key stands for the campaign and the six major ions.
  - type: expect_column_values_to_be_unique
    kwargs: {column: analysis_key}
    meta: {check: copied_analysis, severity: flag}
