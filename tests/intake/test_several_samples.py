"""Tables whose columns belong to different samples, and what their titles and headings say."""

import pytest

from tests.waters import inspect, read, results

DAY, LATER = "2024-05-14", "2024-10-16"
LONG = "Well,Date,Analyte,Unit"


def found(content, **options):
    """Each result as "site when parameter value", with values in mg/L."""
    rows = results(read(content, name="lab 2020.csv", **options))
    when = rows["sampled_on"].dt.strftime("%Y-%m-%d").fillna(rows["campaign"])
    signs = rows["qualifier"].astype(str).where(rows["qualifier"].isin(["<", ">"]), "")
    cells = zip(rows["site"], when, rows["parameter"], signs, rows["value"], strict=True)
    return sorted(f"{site} {day} {code} {sign}{value:g}" for site, day, code, sign, value in cells)


A_AND_B = [f"A1 {DAY} cl 5", f"B2 {LATER} cl 70"]
TWICE = [f"A1 {DAY} cl 5", f"A1 {LATER} cl 70"]
ONCE = [f"A1 {DAY} cl 5", f"A1 {DAY} so4 9"]
SEASONS = ["A1 Autumn 2024 cl 70", "A1 Spring 2024 cl 5"]
CERTIFICATE = "Determinand,Method,LOD,Units,,\nChloride,IC,1,mg/l,5,70\nSulfate,IC,1,mg/l,,\n"
READ = {
    "wells that are named like elements": (
        "Well,Cl 2022,Cl 2023\nB,5,70\nF,6,\n",
        ["B 2022 cl 5", "B 2023 cl 70", "F 2022 cl 6"],
    ),
    "a result column for each site": (
        f"Location,,A1,B2\nDate received,,2024-12-01,2024-12-01\nSample date,,{DAY},{LATER}\n"
        "Analyte,Units,Result,Result\nChloride,mg/L,5,70\n",
        A_AND_B,
    ),
    "each sample's own flags and limits": (
        f"Well ID,,A1,,,B2,,\nDate,,{DAY},,,{LATER},,\nAnalyte,Units,Result,Q,RL,Result,Q,RL\n"
        "Chloride,mg/L,5,,1,,U,2\nSulfate,mg/L,,U,3,9,,1\n",
        [f"A1 {DAY} cl 5", f"A1 {DAY} so4 <3", f"B2 {LATER} cl <2", f"B2 {LATER} so4 9"],
    ),
    "samples' names before their flags": (
        f"Date sampled: {DAY}\nAnalyte,Units,A1,Q,B2,Q\nCl,mg/L,5,U,70,\nSO4,mg/L,9,,4,R\n",
        [f"A1 {DAY} cl <5", f"A1 {DAY} so4 9", f"B2 {DAY} cl 70"],
    ),
    "names over Result and Q": (
        f"Date: {DAY}\nAnalyte,Unit,A1,,B2,\n,,Result,Q,Result,Q\nCl,mg/L,5,U,70,\n",
        [f"A1 {DAY} cl <5", f"B2 {DAY} cl 70"],
    ),
    "names under Result": (
        f"Date: {DAY}\nAnalyte,Unit,Result,Result\n,,A1,B2\nCl,mg/L,5,70\n",
        [f"A1 {DAY} cl 5", f"B2 {DAY} cl 70"],
    ),
    "sites named like seasons": (
        f"Date: {DAY}\nParameter,Unit,Mill Spring,Spring 2\nCl,mg/L,5,70\nSO4,mg/L,,\nF,mg/L,,\n",
        [f"Mill Spring {DAY} cl 5", f"Spring 2 {DAY} cl 70"],
    ),
    "a time in each header": ("Well,Cl Spring 2024,Cl (Autumn 2024)\nA1,5,70\n", SEASONS),
    "the WHO's figures under any name": (
        f"Well,Date,Cl,SO4,As (µg/L),F\nZq 31,,,,10,1.5\nA1,{DAY},5,9,,\n",
        ONCE,
    ),
    "dissolved and total": (
        f"{LONG},Dissolved,Total\nA1,{DAY},Iron,mg/L,2,3\n",
        [f"A1 {DAY} fe 2", f"A1 {DAY} fe 3"],
    ),
    "a second form with the signs": (
        f"{LONG},Result,Reported result\nA1,{DAY},Cl,mg/L,1,<2\nA1,{DAY},SO4,mg/L,9,9\n",
        [f"A1 {DAY} cl <2", f"A1 {DAY} so4 9"],
    ),
    "blocks of wells": (f"Well,Date,Cl,,Well,Date,Cl\nA1,{DAY},5,,B2,{LATER},70\n", A_AND_B),
    "a name repeated for the eye": (f"Well,Date,Cl,Well,SO4\nA1,{DAY},5,A1,9\n", ONCE),
    "blocks of dates": (f"Well,Date,Cl,Date,Cl\nA1,{DAY},5,{LATER},70\n", TWICE),
    "blocks that start with the date": (
        f"Date,Well,Cl,Date,Well,Cl\n{DAY},A1,5,{LATER},B2,70\n",
        A_AND_B,
    ),
    "seasons over parameters": ("Well,Spring 2024,,Autumn 2024,\n,Cl,F,Cl,F\nA1,5,,70,\n", SEASONS),
    "parameters over seasons": ("Well,Cl (mg/L),\n,Spring 2024,Autumn 2024\nA1,5,70\n", SEASONS),
    "wells over parameters": (
        f",A1,,B2,\nDate,Cl,F,Cl,F\n{DAY},5,,,\n{LATER},,,70,\n",
        A_AND_B,
    ),
    "dates across under a title": (f"Chloride (mg/L)\nWell,{DAY},{LATER}\nA1,5,70\n", TWICE),
    "seasons across": ("Chloride (mg/L)\nWell,Spring 2024,Autumn 2024\nA1,5,70\n", SEASONS),
    "dates across with analytes": (f"Well,Parameter,Unit,{DAY},{LATER}\nA1,Cl,mg/L,5,70\n", TWICE),
    "dates across for one well": (
        f"Well: A1\nParameter,Unit,{DAY},{LATER}\nCl,mg/L,5,70\nSO4,mg/L,,\n",
        TWICE,
    ),
    "a date in the title": (
        f"Well ID:,A1\nDate received:,{LATER}\nDate sampled:,{DAY}\n\nParameter,Result,Unit\n"
        "Cl,5,mg/L\nSO4,9,mg/L\n",
        ONCE,
    ),
    "a French title": (
        "Forage : A1\nPrélevé le 14/05/2024\nParamètre;Résultat;Unité\nCl;5;mg/L\nSO4;9;mg/L\n",
        ONCE,
    ),
    "a title over a row per sample": (f"Sampling date: {DAY}\nWell,Cl,SO4\nA1,5,9\n", ONCE),
    "a title over a certificate": (
        f"Date sampled:,{DAY}\nParameter,Unit,A1,B2\nCl,mg/L,5,\nSO4,mg/L,9,\n",
        ONCE,
    ),
    "a date over a certificate's methods": (
        f"Date received:,2024-12-01\n,,,Sample ID,A1,B2\n,,,Date sampled,{DAY},{LATER}\n"
        + CERTIFICATE,
        A_AND_B,
    ),
    "a title beside a certificate's labels": (
        f"Client:,Acme,,Your ref,A1,B2\nReported:,2024-12-01,,Date sampled,{DAY},{LATER}\n"
        + CERTIFICATE,
        A_AND_B,
    ),
    "a phone form": (
        f"today,wp_code,date_test,chloride,_id\n2024-12-01,A1,{DAY},5,11\n"
        f"2024-12-01,B2,{LATER},70,12\n",
        A_AND_B,
    ),
    "a row of limits": (f"Well,Date,Cl,SO4\nVMP Portaria 888,,250,250\nA1,{DAY},5,9\n", ONCE),
    "Q beside each analyte": (
        f"Well,Date,Cl,Q,Zq,Q,SO4,Q\nA1,{DAY},5,,3,U,9,\nB2,{DAY},7,U,4,,8,R\n",
        [*ONCE, f"B2 {DAY} cl <7"],
    ),
    "an empty Q": (
        f"Well,Date,Cl,Qual,SO4,Qual\nA1,{DAY},5,,9,\nB2,{DAY},7,,8,R\n",
        [*ONCE, f"B2 {DAY} cl 7"],
    ),
    "a censoring column": (
        f"Well,Date,Cl,Cl_cen,SO4,SO4_cen\nA1,{DAY},5,TRUE,9,FALSE\n",
        [f"A1 {DAY} cl <5", f"A1 {DAY} so4 9"],
    ),
    "less than": (f"{LONG},Result,Less Than RL\nA1,{DAY},Cl,mg/L,5,Y\n", [f"A1 {DAY} cl <5"]),
    "a survey's yes and no": (f"Well,Date,Cl,SO4,Latrine less than 10 m\nA1,{DAY},5,9,Y\n", ONCE),
    "marked as not valid": (f"Well,Date,Cl,SO4,Not valid\nA1,{DAY},5,9,N\nB2,{DAY},7,8,Y\n", ONCE),
    "not valid": (f"Well,Date,Cl,SO4,Valid\nA1,{DAY},5,9,Yes\nB2,{DAY},7,8,No\n", ONCE),
    "not reportable": (
        f"{LONG},Result,reportable_result\nA1,{DAY},Cl,mg/L,5,Yes\nA1,{DAY},Cl,mg/L,8,No\n",
        ONCE[:1],
    ),
    "annulled": (
        f"{LONG},Result,Estado\nA1,{DAY},Cl,mg/L,5,Validado\nB2,{DAY},Cl,mg/L,8,Anulado\n",
        ONCE[:1],
    ),
    "units in the cells": (
        f"Well,Date,Arsenic\nA1,{DAY},12 µg/L\nB2,{DAY},0.03 mg/L\nC3,{DAY},<1 µg/L\n",
        [f"A1 {DAY} as 0.012", f"B2 {DAY} as 0.03", f"C3 {DAY} as <0.001"],
    ),
    "Dutch bases": (
        f"{LONG},Result,Hoedanigheid\nA1,{DAY},nitraat,mg/l,0,Nnf\nA1,{DAY},As-Filtered,ug/l,2,nf\n",
        [f"A1 {DAY} as 0.002", f"A1 {DAY} no3 0"],
    ),
    "codes with a legend": (
        "# P01000 - Arsenic, water, filtered, micrograms per liter\n"
        f"site_no\tsample_dt\tr01000\tp01000\nA1\t{DAY}\t<\t2\nB2\t{DAY}\tE\t3\n",
        [f"A1 {DAY} as <0.002", f"B2 {DAY} as 0.003"],
    ),
}
ASKED = {
    "a second result": (
        f"{LONG},Result,Retest\nA1,{DAY},Cl,mg/L,5,70\n",
        "may_be_results",
        [f"A1 {DAY} cl 5", f"A1 {DAY} cl 70"],
    ),
    "a sentence over dates across": (
        f"Chloride in the town's wells (mg/L)\nWell,{DAY},{LATER}\nA1,5,70\n",
        "which_parameter",
        TWICE,
    ),
    "something else that is not valid": (
        f"Well,Date,Cl,SO4,GPS valid\nA1,{DAY},5,9,No\n",
        "may_be_verdict",
        ONCE,
    ),
    "a verdict": (
        f"Well,Date,Cl,Suitability\nA1,{DAY},5,Accepted\nB2,{LATER},70,Rejected\n",
        "may_be_verdict",
        A_AND_B,
    ),
    "the same number on two farms": (
        f"Farm,Well,Date,Cl\nOak,1,{DAY},5\nElm,1,{LATER},70\n",
        "site_in_two_columns",
        [f"Elm / 1 {LATER} cl 70", f"Oak / 1 {DAY} cl 5"],
    ),
    "an unknown label on a certificate": (
        f",,,Zq,A1,B2\n,,,Date sampled,{DAY},{LATER}\n" + CERTIFICATE,
        "no_site",
        A_AND_B,
    ),
}


@pytest.mark.parametrize("kind", READ)
def test_each_result_comes_to_its_own_sample(kind):
    content, expected = READ[kind]
    assert found(content) == expected


@pytest.mark.parametrize("kind", ASKED)
def test_a_doubt_is_asked_and_its_first_answer_loses_nothing(kind):
    content, code, expected = ASKED[kind]
    [question] = inspect(content).questions
    assert question.code == code
    assert found(content, maps=question.answers[0].maps) == expected


def test_dates_across_with_no_parameter_are_asked_about_once():
    content = f"Well,{DAY},{LATER}\nA1,5.5,70\n"
    assert inspect(content).questions
    assert found(content, maps=(f"{DAY}=cl",)) == [f"A1 {DAY} cl 5.5", f"A1 {LATER} cl 70"]
