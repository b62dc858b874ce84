"""What the design says of one well's history. Plain and slow, and none of it is the product's.

A row has a day, hour, depth, kind, lab id and cells. A cell has its text in mg/L, and its place.
`decided` gives the corrected text for a place, or None for a rejection, oldest first.
"""

LIMITS = {"no3": {"who": 50, "fao": 132.8}, "as": {"who": 0.01, "fao": 0.1}, "bad ions": {}}
WHOLE = {"no3": "dissolved", "as": "total", "bad ions": ""}


def point(depth, depths):
    return depth and next(d for d in depths if d and abs(d - depth) <= min(1, 0.1 * d))


def readable(row):
    return {(p, f or WHOLE[p]): c for (p, f), c in row.cells.items() if c.text != "see note"}


def likeness(row, sample, depths):
    """How surely a row is an earlier file's sample again: from 5 down to 1, or 0 if it is not."""
    places = {(point(r.depth, depths), r.day, r.kind) for r in [row, *sample]}
    hours, ids = ({getattr(r, name) for r in sample} - {None} for name in ("hour", "id"))
    if len(places) > 1 or len({row.hour, *hours} - {None}) > 1 or len({row.id, *ids} - {None}) > 1:
        return 0
    new, olds, same_hour = readable(row), map(readable, sample), hours == {row.hour} - {None}
    pairs = [[(new[key].text, old[key].text) for key in new if key in old] for old in olds]
    equal = any(own and all(a == b for a, b in own) for own in pairs)
    votes = [[a == b for a, b in own if a != b or a[0] not in "<N"] for own in pairs]
    mostly = any(2 * sum(own) > len(own) for own in votes)
    return 5 if row.id in ids else 3 + same_hour if equal else same_hour * (1 + mostly)


def samples_of(files):
    """Each is the list of its rows, with at most one from a file."""
    samples, depths = [], [row.depth for rows in files for row in rows]
    for rows in files:
        free, left = list(samples), list(rows)
        for grade, row in ((grade, row) for grade in (5, 4, 3, 2, 1) for row in list(left)):
            found = [s for s in free if likeness(row, s, depths) >= grade]
            rivals = [r for r in left if any(likeness(r, s, depths) for s in found)]
            hours = {max(r.hour or "" for r in s) for s in found}
            alike = all(likeness(r, s, depths) for r in rivals for s in found)
            olds = [s for s in free if any(likeness(r, s, depths) for r in rivals)]
            in_order = alike and len(found) == len(rivals) == len(olds)
            if found and [in_order, len(found) == 1, len(hours) == 1][min(grade, 3) - 1]:
                found[0].append(row)
                left.remove(row)
                free.remove(found[0])
        samples += [[row] for row in left]
    return samples


def chains(sample):
    """For each parameter and fraction, the cells that replaced one another."""
    rows = [readable(row) for row in sample]
    return {key: [own[key] for own in rows if key in own] for row in rows for key in row}


def in_force(chain, decided):
    """The texts that count: the last, as decided, and any correction that it contradicts."""
    said = {c.text: text for place, text in decided.items() for c in chain if c.place == place}
    return {said.get(chain[-1].text, chain[-1].text), *said.values()} - {None}


def is_over(text, limit):
    """None where it cannot tell."""
    if text[0] in "<N":
        return False if text != "ND" and float(text[1:]) <= limit else None
    return (float(text[1:]) >= limit or None) if text[0] == ">" else float(text) > limit


def later(a, b):
    return a[0] > b[0] or bool(a[0] == b[0] and a[1] and b[1] and a[1] > b[1])


def episodes(files, decided):
    """{(point, parameter, limit set, fraction, clearings since): {(day, hour, text)}}."""
    over, meets, found, depths = [], [], {}, [row.depth for rows in files for row in rows]
    for sample in (s for s in samples_of(files) if s[0].kind != "Field blank"):
        at, hour = point(sample[0].depth, depths), max(r.hour or "" for r in sample) or None
        texts = {key: in_force(chain, decided) for key, chain in chains(sample).items()}
        # A duplicate clears nothing, and its exceedance lasts for the rest of its day.
        is_duplicate = sample[0].kind == "Field duplicate"
        until = (sample[0].day, None if is_duplicate else hour)
        for p, f, text in ((*key, text) for key, own in texts.items() for text in own):
            for name, limit in LIMITS[p].items():
                if verdict := is_over(text, limit):
                    over.append(((at, p, name, f), (sample[0].day, hour, text), until))
                elif verdict is False and not texts.get(("bad ions", "")) and not is_duplicate:
                    parts = ("total", "dissolved") if f == WHOLE[p] else (f,)
                    meets += [((at, p, name, part), (sample[0].day, hour)) for part in parts]
    for alert, result, until in over:
        spans = [(start, end) for other, start, end in over if other == alert]
        clear = {m for other, m in meets if other == alert and later(m, until)}
        clear = [m for m in clear if all(later(m, end) or later(start, m) for start, end in spans)]
        found.setdefault((*alert, len(clear)), set()).add(result)
    return found
