"""`lakehouse doctor`"""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def doctor(
    test_alert: Annotated[
        bool, typer.Option("--test-alert", help="Also post a test message to the webhook.")
    ] = False,
) -> None:
    """Check every connection, grant, index and version.

    It prints the SQL for what is missing, and runs none of it. Exits 1 if a check fails.

    Example: lakehouse doctor --test-alert
    """
    from elt.errors import LakehouseError
    from lakehouse import doctor
    from lakehouse.config.settings import load_settings_leniently
    from lakehouse.doctor.diagnosis import Status
    from lakehouse.redaction import redact
    from lakehouse.terminal import say

    diagnoses = []
    for diagnosis in doctor.examine(load_settings_leniently(), test_alert):
        diagnoses.append(diagnosis)
        say(f"{diagnosis.status:<5} {diagnosis.subject:<11} {redact(diagnosis.detail)}")
    if sql := doctor.remedy(diagnoses):
        say(f"\n{sql}")
    if failed := dict.fromkeys(
        diagnosis.subject for diagnosis in diagnoses if diagnosis.status is Status.FAIL
    ):
        raise LakehouseError(f"Checks failed for: {', '.join(failed)}. Fix them, and run this again.")
