# Results that say the same thing twice must agree. meta.parameter gives the finding its cell.
expectations:
  - type: expect_column_values_to_be_between
    kwargs:
      column: tds_to_ec
      min_value: {$PARAMETER: tds_to_ec_min}
      max_value: {$PARAMETER: tds_to_ec_max}
    meta: {check: tds_against_ec, severity: flag, parameter: tds, shows: [tds_to_ec, tds_mg_l]}

  # Reported hardness against 2.497 Ca + 4.118 Mg.
  - type: expect_column_values_to_be_between
    kwargs: {column: hardness_gap_pct, max_value: {$PARAMETER: hardness_pct}}
    meta: {check: hardness, severity: flag, parameter: th, shows: [reported_th, th_mg_l_caco3]}

  - type: expect_column_values_to_be_between
    kwargs: {column: calcium_hardness_excess, max_value: 0}
    meta: {check: calcium_hardness, severity: flag, parameter: ca_hardness}

  # Reported alkalinity against HCO3 + CO3.
  - type: expect_column_values_to_be_between
    kwargs: {column: alkalinity_gap_pct, max_value: {$PARAMETER: alkalinity_pct}}
    meta:
      check: alkalinity
      severity: flag
      parameter: alkalinity
      shows: [alkalinity_mg_l_caco3, species_alkalinity]

  - type: expect_column_values_to_be_between
    kwargs: {column: p_alkalinity_excess, max_value: 0}
    meta: {check: alkalinity_end_points, severity: flag, parameter: p_alkalinity}

  # Below pH 8.3 there is next to no carbonate; the column is empty at a higher pH.
  - type: expect_column_values_to_be_between
    kwargs: {column: carbonate_share_pct, max_value: {$PARAMETER: carbonate_pct}}
    meta:
      check: carbonate_against_ph
      severity: flag
      parameter: co3
      shows: [carbonate_share_pct, ph]
