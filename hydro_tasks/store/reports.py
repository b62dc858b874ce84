"""The tables that a report is made from."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hydro_tasks.catalog.iwqi import CLASS_NAMES
from hydro_tasks.catalog.parameters import CORE_PARAMETERS, MAJOR_IONS
from hydro_tasks.records import frames
from hydro_tasks.records.delivery import SITE_HEADERS
from hydro_tasks.records.report import FLAGGED_FILE_NOTES, UNREAD_SHEET_NOTES
from hydro_tasks.records.terms import UNREADABLE_CHECKS
from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd

# How a result came about, from its row of derived.results, its series and its decision.
_ORIGIN = """
    concat_ws(' · ', file, nullif(sheet, '')) AS file, series.unit AS unit_as_read, factor, shift,
    corrected, reason, decided_by, decided_at,
    coalesce(found.qualifier = '<' OR round(value, 9) BETWEEN possible_min AND possible_max,
        found.qualifier <> '') AS is_readable
"""
_WITH_ORIGIN = """
    JOIN derived.series USING (series_id)
    JOIN raw_sheets
        ON (raw_sheets.delivery_id, raw_sheets.sheet_no) = (series.delivery_id, series.sheet_no)
    LEFT JOIN (SELECT line_no, reason, decided_by, decided_at FROM decisions) USING (line_no)
"""
# The other site of a suspected swap is named only to those who may see it.
_SWAPS = """(
    SELECT sample_id,
        if(other_site IN (SELECT site FROM scope_sites), other_site, '') AS swapped_with
    FROM derived.suspected_swaps
)"""


class Scope:
    """Reads the store as of one campaign, and for the sites of some groups, or else all."""

    def __init__(
        self, store: Store, campaign: str, groups: Sequence[str] = (), site: str | None = None
    ) -> None:
        """`site` narrows its group to that site alone."""
        self.store, self.campaign, self.whole = store, campaign, not groups
        store.execute(
            """
            CREATE OR REPLACE TEMP TABLE scope_sites AS
            SELECT * REPLACE (max(site_group) OVER (PARTITION BY lower(site_group)) AS site_group)
            FROM derived.sites
            WHERE coalesce(site = $site, $whole OR coalesce(lower(site_group), '')
                IN (SELECT lower(trim(unnest($groups::VARCHAR[])))))
            """,
            site=site,
            whole=self.whole,
            groups=list(groups),
        )
        store.execute(
            """
            CREATE OR REPLACE TEMP TABLE scope_campaigns AS
            SELECT campaign, campaign_order, ordered_on, dated_on FROM derived.campaigns
            QUALIFY campaign_order <= max(campaign_order) FILTER (campaign = $c) OVER ()
            """,
            c=campaign,
        )
        store.execute(
            """
            CREATE OR REPLACE TEMP TABLE scope_visits AS
            SELECT sample_id, site, campaign, campaign_order, status, iwqi_hazard,
                iwqi_hazard_class, stands_for_site, derived.is_sound(status) AS is_sound
            FROM derived.samples JOIN scope_campaigns USING (campaign)
            SEMI JOIN scope_sites USING (site) WHERE kind <> 'blank' AND status <> 'rejected'
            """
        )

    def campaigns(self) -> frames.SitesByCampaign:
        """The campaigns that sampled these sites, and the one reported on in any case."""
        classes = ", ".join(
            f"count(*) FILTER (is_sound AND iwqi_hazard_class = '{name}') AS \"{name}\""
            for name in CLASS_NAMES
        )
        return self.store.frame(
            f"""
            SELECT campaign, dated_on, count(site) AS sampled,
                count(*) FILTER (sample_id IN (FROM derived.spot_readings)) AS spot_read,
                count(iwqi_hazard) FILTER (is_sound) AS rated, sampled - rated AS unrated,
                count(*) FILTER (status = 'flagged') AS flagged,
                count(*) FILTER (status = 'held') AS held, {classes}
            FROM scope_campaigns
            LEFT JOIN (FROM scope_visits WHERE stands_for_site) USING (campaign, campaign_order)
            GROUP BY campaign, campaign_order, dated_on
            HAVING sampled > 0 OR campaign = $campaign ORDER BY campaign_order
            """,
            campaign=self.campaign,
        ).set_index("campaign")

    def wells(self, default_use: str) -> "pd.DataFrame":
        """Each site with its latest sound and rated sample, or failing that its latest.

        A duplicate that is named for no well is listed only if it has been over a limit.
        """
        return self.store.frame(
            """
            WITH standing AS (
                SELECT site,
                    arg_max(sample_id, (
                        stands_for_site, is_sound, iwqi_hazard NOT NULL, campaign_order, sample_id
                    )) AS sample_id,
                    arg_max(campaign, campaign_order) AS last_campaign,
                    arg_max(status, (campaign_order, stands_for_site)) AS last_status,
                    arg_max(iwqi_hazard, campaign_order, 2)
                        FILTER (stands_for_site AND is_sound AND iwqi_hazard NOT NULL)
                        AS last_two
                FROM scope_visits GROUP BY site
            )
            SELECT * EXCLUDE last_two REPLACE (coalesce(site_use, $use) AS site_use),
                last_two[1] - last_two[2] AS index_change
            FROM standing JOIN derived.samples USING (sample_id, site) JOIN scope_sites USING (site)
            WHERE is_well OR site IN (SELECT site FROM derived.alerts)
            ORDER BY site
            """,
            use=default_use,
        ).set_index("site")

    def history(self, depth: int, most_results: int) -> frames.History:
        """Each site's last `depth` samples, with the number that it has in all.

        Where these would hold more than `most_results`, it gets fewer, but at least two. Hardness
        is the lab's own where it gives one, since that is what is judged.
        """
        self.store.execute(
            """
            CREATE OR REPLACE TEMP TABLE scope_history AS
            SELECT sample_id, site, campaign_order, coalesce(sampled_on, ordered_on) AS day,
                row_number() OVER (
                    PARTITION BY site
                    ORDER BY campaign_order DESC, day DESC, stands_for_site DESC, earliest DESC,
                        sample_id DESC
                ) AS age,
                count(*) OVER (PARTITION BY site) AS site_sample_count
            FROM derived.samples JOIN scope_campaigns USING (campaign)
            SEMI JOIN scope_sites USING (site)
            WHERE kind <> 'blank' AND status <> 'rejected' QUALIFY age <= $depth
            """,
            depth=depth,
        )
        self.store.execute(
            """
            DELETE FROM scope_history WHERE age > 2 AND age IN (
                SELECT age FROM (
                    SELECT delivery_id, record_no, count(*) AS results FROM raw_results GROUP BY ALL
                )
                JOIN derived.record_samples USING (delivery_id, record_no)
                JOIN scope_history USING (sample_id)
                GROUP BY age QUALIFY sum(sum(results)) OVER (ORDER BY age) > $most
            )
            """,
            most=most_results,
        )
        return self.store.frame(
            f"""
            SELECT * EXCLUDE (labs_own) REPLACE (coalesce(labs_own, th_mg_l_caco3) AS th_mg_l_caco3)
            FROM derived.samples JOIN scope_history USING (sample_id, site)
            LEFT JOIN {_SWAPS} USING (sample_id)
            LEFT JOIN (
                SELECT sample_id, max(value) AS labs_own
                FROM derived.results JOIN derived.series USING (series_id)
                WHERE parameter = 'th' AND used AND NOT rejected AND qualifier = ''
                    AND value BETWEEN possible_min AND possible_max
                GROUP BY sample_id
            ) USING (sample_id)
            ORDER BY site, age DESC
            """
        )

    def qualified(self) -> frames.CensoredValues:
        """The qualified values of the `history` last read."""
        return self.store.frame(
            "FROM derived.qualified_values SEMI JOIN scope_history USING (sample_id)"
        )

    def sources(self, traced_age: int) -> frames.Sources:
        """Where the values of the `history` last read are from: the recent and the corrected."""
        return self.store.frame(
            f"""
            SELECT sample_id, parameter, value, qualifier, as_written AS holds, {_ORIGIN},
                derived.cell_name(row_no, column_no) AS cell
            FROM derived.results AS found JOIN scope_history USING (sample_id) {_WITH_ORIGIN}
            WHERE (age <= $traced_age OR corrected) AND used AND NOT rejected
                AND parameter IN $core
            ORDER BY sample_id, parameter
            """,
            core=list(CORE_PARAMETERS),
            traced_age=traced_age,
        )

    def analytes(
        self, traced_age: int, folded_from: int
    ) -> tuple[frames.Analytes, frames.Undetected]:
        """The results of the `history` last read that have no column, and those never detected.

        Of a sample's several results, the highest is given. Only a site with `folded_from`
        undetected analytes has them left out, and never one that has an alert or is in doubt.
        """
        self.store.execute(
            """
            CREATE OR REPLACE TEMP TABLE scope_analytes AS
            SELECT sample_id, site, age, series_id, coalesce(parameter, header) AS parameter,
                value, qualifier, row_no, column_no, as_written, line_no, corrected
            FROM derived.results JOIN scope_history USING (sample_id) JOIN (
                SELECT series_id, parameter, header,
                    coalesce(parameter IN $core AND gives_value, false) AS has_column
                FROM derived.series WHERE parameter IS NOT NULL OR is_analyte
            ) USING (series_id)
            WHERE NOT superseded AND NOT rejected AND NOT (has_column AND used)
            """,
            core=list(CORE_PARAMETERS),
        )
        self.store.execute(
            """
            CREATE OR REPLACE TEMP TABLE scope_undetected AS
            FROM (
                SELECT site, parameter FROM scope_analytes
                GROUP BY ALL HAVING bool_and(qualifier = '<')
            )
            ANTI JOIN (
                SELECT site, parameter FROM derived.unjudged WHERE campaign = $c
                UNION SELECT site, parameter FROM derived.alerts WHERE campaign = $c
            ) USING (site, parameter)
            QUALIFY count(*) OVER (PARTITION BY site) >= $folded_from
            """,
            c=self.campaign,
            folded_from=folded_from,
        )
        shown = self.store.frame(
            f"""
            SELECT sample_id, found.parameter, series.parameter IS NOT NULL AS is_known, part,
                stored_unit AS unit, value, qualifier, {_ORIGIN},
                if(value IS NULL AND qualifier = '', found.as_written, NULL) AS as_written,
                if(age <= $traced_age OR corrected, derived.cell_name(row_no, column_no), NULL)
                    AS cell,
                if(cell IS NULL, NULL, found.as_written) AS holds
            FROM (FROM scope_analytes ANTI JOIN scope_undetected USING (site, parameter)) AS found
            {_WITH_ORIGIN}
            QUALIFY 1 = row_number() OVER (
                PARTITION BY sample_id, found.parameter, part, stored_unit
                ORDER BY qualifier = '<', qualifier <> '>', value DESC, series_id, row_no
            )
            ORDER BY sample_id, found.parameter, part, stored_unit
            """,
            traced_age=traced_age,
        )
        self.store.execute("DROP TABLE scope_analytes")
        return shown, self.store.frame("FROM scope_undetected")

    def sites(self) -> frozenset[str]:
        return frozenset(site for (site,) in self.store.rows("SELECT site FROM scope_sites"))

    def alerts(self) -> frames.NotedAlerts:
        """The alerts as they stand at the end of the campaign."""
        return self.store.frame(
            f"""
            FROM (SELECT * EXCLUDE (swapped_with) FROM derived.noted_alerts)
            SEMI JOIN scope_sites USING (site) LEFT JOIN {_SWAPS} USING (sample_id)
            WHERE campaign = $c AND stands
            """,
            c=self.campaign,
        )

    def passed(self) -> frames.Passed:
        """The campaign's exceedances that it has cleared again."""
        return self.store.frame(
            """
            SELECT *, true AS is_over FROM derived.noted_alerts SEMI JOIN scope_sites USING (site)
            WHERE campaign = $c AND NOT stands AND state <> 'cleared' AND NOT retired
            """,
            c=self.campaign,
        )

    def unjudged(self) -> frames.DoubtedResults:
        """The results that could not be judged for action, at sites in use and in blanks."""
        return self.store.frame(
            """
            SELECT DISTINCT site, site_id, subject, parameter, reason
            FROM derived.unjudged LEFT JOIN scope_sites USING (site)
            WHERE campaign = $c AND level = 'act' AND coalesce(NOT retired, $whole)
            ORDER BY ALL
            """,
            c=self.campaign,
            whole=self.whole,
        )

    def questions(self) -> frames.Questions:
        """The open questions that can hide or fake an exceedance."""
        return self.store.frame(
            """
            FROM derived.questions SEMI JOIN scope_campaigns USING (campaign)
            WHERE presses AND ($whole OR site IN (SELECT site FROM scope_sites))
            ORDER BY "check", site, question
            """,
            whole=self.whole,
        )

    def _noted(self, codes: Sequence[str], what: str) -> list[tuple[str, str]]:
        """The files since the lab's last campaign that have one of these notes, and part of it."""
        return self.store.rows(
            """
            SELECT DISTINCT file, note ->> $what FROM (
                SELECT file, unnest(notes::JSON[]) AS note FROM derived.deliveries_in_force
                WHERE delivery_id IN (
                    SELECT delivery_id FROM derived.record_samples
                    WHERE campaign IN (FROM derived.since_last_lab($c))
                )
            )
            WHERE (note ->> 'code') IN $codes ORDER BY ALL
            """,
            c=self.campaign,
            codes=list(codes),
            what=what,
        )

    def unread_sheets(self) -> list[tuple[str, str]]:
        """The file and name of each sheet that was not read."""
        return self._noted(UNREAD_SHEET_NOTES, "$.arguments.sheet")

    def flagged_files(self) -> list[tuple[str, str]]:
        """Each file that has rejected results or unknown flags, with the code of that note."""
        return self._noted(FLAGGED_FILE_NOTES, "$.code")

    def findings(self, most: int, has_ions: bool) -> tuple[frames.ShownFindings, int]:
        """The campaign's findings and then older ones, the gravest first, and how many there are.

        Mere notes can run to thousands, so one stands for all that are `alike`.
        """
        found = self.store.frame(
            """
            WITH grouped AS (
                SELECT *, coalesce(campaign, $campaign) = $campaign AS is_current,
                    CASE WHEN severity = 'note' AND site IS NOT NULL
                        THEN count(*) OVER same ELSE 1 END AS alike
                FROM derived.findings LEFT JOIN scope_campaigns USING (campaign)
                WHERE (campaign IS NULL OR campaign_order IS NOT NULL)
                    AND ($whole OR site IN (SELECT site FROM scope_sites))
                    AND ($has_ions OR "check" <> 'ion_balance_not_checked')
                WINDOW same AS (PARTITION BY campaign, "check", severity, site IS NULL)
                QUALIFY alike = 1 OR 1 = row_number() OVER (same ORDER BY site, cell)
            )
            SELECT *, count(*) OVER () AS total FROM grouped
            ORDER BY NOT is_current, severity = 'note',
                NOT bool_or(severity = 'hold') OVER (PARTITION BY sample_id), site IS NOT NULL,
                campaign_order DESC,
                NOT bool_or("check" IN $unreadable) OVER (PARTITION BY sample_id),
                site, sample_id, derived.finding_order(severity, "check"), cell
            LIMIT $most
            """,
            whole=self.whole,
            campaign=self.campaign,
            most=most,
            has_ions=has_ions,
            unreadable=list(UNREADABLE_CHECKS),
        )
        return found, int(found["total"].iloc[0]) if len(found) else 0

    def notes(self) -> list[tuple[str, str, dict[str, Any]]]:
        """How the files behind the `history` last read were read: file, code and arguments."""
        rows = self.store.rows(
            """
            SELECT file, notes FROM derived.deliveries_in_force WHERE delivery_id IN (
                SELECT delivery_id FROM derived.record_samples
                SEMI JOIN scope_history USING (sample_id)
            )
            ORDER BY file_id
            """
        )
        return [
            (file, note["code"], note["arguments"])
            for file, notes in rows
            for note in json.loads(notes)
            # Other notes can quote rows and sheets, which may be of another group.
            if self.whole or note["code"].startswith(("unit", "basis"))
        ]

    def resample(self) -> frames.Resample:
        return self.store.frame(
            "FROM derived.resample($c) SEMI JOIN scope_sites USING (site) "
            "ORDER BY urgency, site, reason",
            c=self.campaign,
        )


def network_traits(store: Store) -> tuple[list[str], list[str], bool]:
    """The types of the sites in use, the files' headers over them, and whether there are ions."""
    ions = ", ".join(CORE_PARAMETERS[code].column for code in MAJOR_IONS)
    [(types, headers, has_ions)] = store.rows(
        f"""
        SELECT
            (SELECT list(DISTINCT site_type) FROM derived.sites
                WHERE site_type IS NOT NULL AND NOT retired),
            (SELECT flatten(list(json_keys(layouts, $key))) FROM derived.deliveries_in_force),
            EXISTS (FROM derived.samples WHERE coalesce({ions}) IS NOT NULL)
        """,
        key=SITE_HEADERS,
    )
    return types or [], headers or [], has_ions


def can_have_models(store: Store) -> bool:
    """Whether models are to be expected, which takes samples with ions or alkalinity."""
    fit = "FROM derived.samples WHERE coalesce(iwqi, alkalinity_mg_l_caco3) IS NOT NULL"
    return store.rows(f"SELECT EXISTS ({fit}) OR NOT EXISTS (FROM derived.samples)") == [(True,)]


def is_rated(store: Store) -> bool:
    """Whether any sample has all that the irrigation index needs."""
    return bool(store.rows("SELECT 1 FROM derived.samples WHERE iwqi_hazard IS NOT NULL LIMIT 1"))


def campaign_list(store: Store) -> "pd.DataFrame":
    """Every campaign, newest first, with its sites and those that had an alert for action."""
    return store.frame(
        """
        SELECT campaign, dated_on, coalesce(sampled, 0) AS sampled,
            coalesce(alerted, 0) AS alerted, coalesce(raised, 0) AS raised
        FROM derived.campaigns
        LEFT JOIN (
            SELECT campaign, count(DISTINCT site) AS sampled FROM derived.samples
            WHERE kind = 'routine' GROUP BY campaign
        ) USING (campaign)
        LEFT JOIN (
            SELECT campaign, count(DISTINCT site) AS alerted,
                count(DISTINCT site) FILTER (state IN ('new', 'worsened')) AS raised
            FROM derived.alerts WHERE level = 'act' AND state <> 'cleared'
            GROUP BY campaign
        ) USING (campaign)
        ORDER BY campaign_order DESC
        """
    )


def shown_fingerprint(store: Store) -> str:
    """Changes whenever anything in the store that a report shows does."""
    return str(
        store.rows(
            """
            SELECT (SELECT sum(hash(built)) FROM derived.built AS built
                    WHERE stage NOT LIKE 'report%'),
                (SELECT sum(hash(sites)) FROM derived.sites AS sites),
                (SELECT count(*) FROM decisions),
                (SELECT count(*) FROM deliveries),
                (SELECT count(*) FROM estimates),
                (SELECT count(*) FROM promotions),
                (SELECT count(*) FROM pins),
                (SELECT count(*) FROM mail_outcomes WHERE outcome = 'cancelled'),
                (SELECT sum(hash(study, fingerprint, missing))
                    FROM study_runs WHERE kind = 'scheduled')
            """
        )
    )
