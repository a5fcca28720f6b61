import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veche_pipeline.text.personal import is_personal
from veche_pipeline.text.secrets import redact

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Zq8vN3xLk29pW7mT4bYc6HdR1sJf5GaE0uVo"
SECRETS = [
    ("Connect to postgres://admin:{}@db.example.org/app", "Zq8v@N3xLk", "password"),
    ("redis://:{}@cache:6379", "sesame", "password"),
    ("My password is {}.", "hunter2", "password"),
    ("The password for the staging box is {}", "c0rrect-horse", "password"),
    ('The passphrase is "{}".', "correct horse battery staple", "password"),
    ("I changed my password to {} today", "Summer2026!", "password"),
    ("Log in as admin with password {}", "Tr0ub4dor", "password"),
    ("Password: {}", "swordfish", "password"),
    ('DB_PASSWORD = "{}"', "swordfish", "password"),
    ('{{"password": "{}", "user": "ana"}}', "swordfish", "password"),
    ("Das Passwort ist {}", "Größe#77", "password"),
    ("数据库密码是{}，请保密", "Abc12345", "password"),
    ("aws_secret_access_key={}", RANDOM + "/abc", "token"),
    ("curl -H 'Authorization: Bearer {}'", RANDOM, "token"),
    ("https://example.org/?token={}", RANDOM, "token"),
    ("Use {} for S3.", "AKIA" + RANDOM[:16].upper(), "aws-key"),
    ("Push with {}", "ghp_" + RANDOM, "github-token"),
    ("Try {}", "sk-proj-" + RANDOM, "api-key"),
    ("Ours is {}", "veche_0123abcd_" + RANDOM + "-_abcde", "api-key"),
    ("Key:\n{}\nThanks", f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n-----END RSA PRIVATE KEY-----", "private-key"),
]
HARMLESS = [
    "The password is required, and the token is refreshed hourly.",
    "I forgot my password yesterday. Passwords must be 12 characters.",
    "Reset the password to something memorable.",
    "The password is 90-day rotated.",
    "password = os.environ['DB_PASSWORD']",
    "api_key = settings.api_key",
    "def login(user, password: str) -> None:",
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    "postgres://app:${PASSWORD}@db/app",
    "max_tokens: 4096",
    "The secret is patience. The secret of my success is 1990s jazz.",
    "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8, request 123e4567-e89b-12d3-a456-426614174000.",
    "See https://example.org:8080/risk-assessment-for-2026-and-beyond?to=ana@example.org",
]


@pytest.mark.parametrize(("template", "secret", "kind"), SECRETS)
def test_a_secret_gives_way_to_a_typed_marker_and_the_rest_stays(template, secret, kind):
    assert redact(template.format(secret)) == template.format(f"[secret:{kind}]")


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_of_secrets_is_left_alone(text):
    assert redact(text) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([template.format(secret) for template, secret, _ in SECRETS] + HARMLESS), max_size=6))
def test_no_secret_survives_among_others_and_a_second_pass_changes_nothing(lines):
    once = redact("\n".join(lines))
    assert not any(secret in once for _, secret, _ in SECRETS)
    assert redact(once) == once


@pytest.mark.parametrize(
    "text",
    [
        "Write to ana.b+shop@example.co.uk",
        "Ring +49 30 901820.",
        "She is on (202) 555-0143.",
        "Her mobile is 0171 2345678",
        "电话13800138000",
        "Card 4111 1111 1111 1111",
        "Pay to DE89 3704 0044 0532 0130 00.",
        "SSN 078-05-1120",
        "Passport number X1234567",
        "SSN: 078051120",
        "Social Security 078051120",
        "National ID 55501234",
        "Driving Licence B5550123",
        "Tax ID 55501234",
        "身份证110105194912310",
        "Ana lives at 12 Elm Street.",
        "Home address: 12 Elm Street",
        "She resides at 12 Elm Street.",
    ],
)
def test_contact_details_and_identifiers_are_personal(text):
    assert is_personal(text)


@pytest.mark.parametrize(
    "text",
    [
        "Order 12345678 cost 1,200,000 euros.",
        "The call is on 2026-03-01 09:00.",
        "Version 10.2.33.4567 runs on 192.168.100.200.",
        "Install left-pad@1.3.0 and mention @ana.",
        "Tracking number 4111111111111112",
    ],
)
def test_other_numbers_are_not_personal(text):
    assert not is_personal(text)
