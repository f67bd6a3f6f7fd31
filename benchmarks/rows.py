"""A row of the printed table."""


def line(what: str, figure: float, unit: str, target: float | None, baseline: str) -> str:
    verdict = "" if target is None else f"{'met' if figure <= target else 'MISSED'} (≤ {target:g})"
    return f"  {what:<34}{figure:8.2f} {unit:<3}{verdict:<17}{baseline}"
