"""A stand-in for a model that writes threat models, before and after an edit to its prompt.

It looks up the parts that a design mentions, so that the example is repeatable and needs no key. The edit asked for
"a tidy summary of the top risks". Each answer now reads better, and lists three risks at most.
"""

RISKS = {
    "login": "An attacker could take over accounts by trying stolen passwords.",
    "database": "An attacker could read the database through SQL injection.",
    "upload": "A user could upload a file that contains malware.",
    "card": "Criminals could pay with stolen credit cards.",
    "public api": "A flood of requests could make the API unavailable.",
    "backup": "Unencrypted backups could leak customer data.",
    "admin": "An employee could abuse their admin rights.",
    "e-mail": "An attacker could send phishing e-mails in the company's name.",
    "logs": "Passwords could be written to the logs by mistake.",
    "open-source": "A third-party library could contain malicious code.",
}


def risks(design: str) -> list[str]:
    return [risk for part, risk in RISKS.items() if part in design.lower()]


def plain(design: str) -> str:
    return " ".join(risks(design))


def tidy(design: str) -> str:
    top = [f"{number}. {risk}" for number, risk in enumerate(risks(design)[:3], start=1)]
    return "\n".join(["# Threat model", "", "## Top risks", "", *top])
