# What one result can be. Each expectation runs for every parameter that a campaign measured,
# with the bounds of the catalog's parameters.csv.
for_each_parameter: true
expectations:
  - type: expect_column_values_to_be_between
    kwargs:
      column: "{column}"
      min_value: {$PARAMETER: "{code}_possible_min"}
      max_value: {$PARAMETER: "{code}_possible_max"}
    meta: {check: impossible, severity: flag}

  - type: expect_column_values_to_be_between
    kwargs:
      column: "{column}"
      min_value: {$PARAMETER: "{code}_usual_min"}
      max_value: {$PARAMETER: "{code}_usual_max"}
    meta: {check: unusual, severity: flag}
