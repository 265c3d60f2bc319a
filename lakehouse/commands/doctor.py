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
    from lakehouse.doctor.finding import Status
    from lakehouse.redaction import redact
    from lakehouse.settings import load_settings
    from lakehouse.terminal import say

    findings = []
    for finding in doctor.examine(load_settings(), test_alert):
        findings.append(finding)
        say(f"{finding.status:<5} {finding.subject:<11} {redact(finding.detail)}")
    if sql := doctor.remedy(findings):
        say(f"\n{sql}")
    if failed := dict.fromkeys(finding.subject for finding in findings if finding.status is Status.FAIL):
        raise LakehouseError(f"Checks failed for: {', '.join(failed)}. Mend them, and run this again.")
