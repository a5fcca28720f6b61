import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veche_pipeline.text.sensitive.personal import is_personal, masked
from veche_pipeline.text.sensitive.secrets import redact

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Zq8vN3xLk29pW7mT4bYc6HdR1sJf5GaE0uVo"
SECRETS = [
    ("Connect to postgres://admin:{}@db.example.org/app", "Zq8v@N3xLk", "password"),
    ("redis://:{}@cache:6379", "sesame", "password"),
    ("My password is {}.", "hunter2", "password"),
    ("my password is {}", "winter_moon", "password"),
    ("Our wifi password is {}, tell nobody.", "green-otter-lamp", "password"),
    ("My password is {} and the user is bo.", "opensesame", "password"),
    ("Mein Passwort ist {}.", "apfelbaum", "password"),
    ("Das Kennwort lautet {}.", "eisvogel", "password"),
    ("Mi contraseña es {}.", "mariposa", "password"),
    ("Мой пароль — {}.", "ромашка", "password"),
    ("The password for the staging box is {}", "c0rrect-horse", "password"),
    ('The passphrase is "{}".', "correct horse battery staple", "password"),
    ("I changed my password to {} today", "Summer2026!", "password"),
    ("Log in as admin with password {}", "Tr0ub4dor", "password"),
    ("Password: {}", "swordfish", "password"),
    ('DB_PASSWORD = "{}"', "swordfish", "password"),
    ('{{"password": "{}", "user": "ana"}}', "swordfish", "password"),
    ("Das Passwort ist {}", "Größe#77", "password"),
    ("数据库密码是{}，请保密", "Abc12345", "password"),
    ("My password is {}", "2024summer", "password"),
    ("my password's {}, sorry", "1qaz2wsx", "password"),
    ("The wifi password is {}.", "sunshine", "password"),
    ("The passphrase is {}.", "purple monkey dishwasher lamp", "password"),
    ("The password for the VPN: {} until May", "Blue7sky", "password"),
    ("**Password:** {}", "Blue7sky", "password"),
    ("password - {}", "Blue7sky", "password"),
    ("{} is my new password", "Blue7sky", "password"),
    ("Use {} as the password.", "Blue7sky", "password"),
    ("user: ana, pass: {}", "Blue7sky", "password"),
    ("The password was reset to {}", "Temp1234", "password"),
    ("the password I use is {}", "7horses", "password"),
    ("Mein Passwort ist {}.", "Sonnenschein", "password"),
    ("мой пароль {}", "12345678", "password"),
    ("pw: {}", "Blue7sky", "password"),
    ("My PIN is {}.", "4821", "password"),
    ("La mia password è {}.", "Estate2024", "password"),
    ("La parola d'ordine è {}", "gatto99!", "password"),
    ("Ho cambiato la password in {}", "gatto99!", "password"),
    ("A minha senha é {}.", "praia2024", "password"),
    ("A senha do Wi-Fi é {}", "12345678", "password"),
    ("A palavra-passe é {}", "Lisboa#1", "password"),
    ("Mijn wachtwoord is {}", "Zomer2024", "password"),
    ("Het wachtwoord voor de router is {}.", "fiets123", "password"),
    ("Мой пароль {}", "лето2024", "password"),
    ("Мой пароль — {}.", "Leto2024", "password"),
    ("Пароль от почты {}", "qwerty123", "password"),
    ("Я сменил пароль на {}", "qwerty123", "password"),
    ("Mon mot de passe, c'est {}", "soleil75", "password"),
    ("Mon mot de passe est « {} »", "soleil levant", "password"),
    ("Mi contraseña del banco es {}", "verano24", "password"),
    ("Mi clave es {}", "verano24", "password"),
    ("Ich habe mein Passwort auf {} geändert.", "Sommer24", "password"),
    ("Mein WLAN-Passwort lautet: {}", "Sommer24", "password"),
    ("Moje hasło to {}", "lato2024", "password"),
    ("Moje heslo je {}", "leto2024", "password"),
    ("Mitt lösenord är {}", "sommar24", "password"),
    ("Salasanani on {}", "kesä2024", "password"),
    ("Şifrem {}", "yaz2024!", "password"),
    ("A jelszavam {}", "nyar2024", "password"),
    ("Kata sandi saya adalah {}", "panas2024", "password"),
    ("Mật khẩu của tôi là {}", "muahe2024", "password"),
    ("كلمة المرور هي {}", "sayf2024", "password"),
    ("הסיסמה שלי היא {}", "kayitz24", "password"),
    ("मेरा पासवर्ड {} है", "garmi2024", "password"),
    ("パスワードは{}です", "natsu2024", "password"),
    ("제 비밀번호는 {}입니다", "yeoreum24", "password"),
    ("The access token is {}", "mySecretValue24", "token"),
    ("The token is {}", "9f8c2b7a1d4e6f03", "token"),
    ("DEPLOY_TOKEN={}", "releaseBot2024", "token"),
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
    "My password is case-sensitive. Our password is auto-generated. My password is db_password.",
    "Mein Passwort ist abgelaufen. Mon mot de passe est expiré. La mia password è scaduta. Мой пароль — неверный.",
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
    "The design token is colorPrimary500.",
    "The spacing token is space-inline-2xl, and the theme token: fontSize16.",
    "Use the token --color-brand-600 here. The next token is LeftParen2.",
    "The secret is grandmasRecipe1952.",
    "The password is wrong. My password is expired. The password is case-sensitive. The password is mandatory.",
    "The password is 12characters at least, and the password policy is ISO27001.",
    "Our password manager is 1Password. Keep the password in Vault2.",
    "Send the password to ana@example.org, or give the password to McAllister.",
    "Password reset for jsmith42 is ticket INC0012345.",
    "The passphrase is stored with the backup.",
    "The design token is h1FontSize32. The password is WPA2-protected. Пароль хранится в KeePass2.",
    "passwordHash2 = bcrypt(password)",
    "The boarding pass is AB1234. Pin 12 is ground. The PIN code is 560001.",
    "La password è scaduta. A senha é obrigatória. Het wachtwoord is verlopen. Мой пароль истёк в 2024 году.",
    "La clave es la paciencia. O senhor2024 chegou.",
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
        "Ana's address is 12 Baker Street",
        "my address is 221b baker st",
        "Ben moved to 1600 N. Maple Ave last year.",
        "Please deliver it to 4 Mill Lane.",
        "Ana Silva, 12 Baker Street, London NW1 6XE",
        "Ana's address is 12 Kingsway",
        "Ana's address is Am Markt 3, 10115 Berlin",
        "Ana wohnt in der Hauptstraße 5.",
        "Meine Adresse ist Berliner Str. 17a",
        "J'habite au 8 rue des Lilas.",
        "Mi dirección es Calle Mayor 14, Madrid.",
        "Abito in via Roma 3.",
        "Moro na Rua das Flores, 120.",
        "Bo Lindqvist is now at 9 Mill Lane.",
        "I'm at 40 Orchard Road.",
        "Pick Bo up at 9 Mill Lane.",
        "Write to bo dot lind at post dot example.",
        "Ik woon op Keizersgracht 45.",
        "Я живу на улице Ленина, д. 5.",
        "我住在北京市朝阳区建国路88号",
        "住所は東京都新宿区西新宿2-8-1です",
        "My card is 5555 5555 5555 4444 03/31 123.",
        "Order 2024 4111-1111-1111-1111",
        "Amex 3782 822463 10005",
        "Visa 4222222222222",
        "Card 4111\u00a01111\u00a01111\u00a01111",
        "カード４１１１１１１１１１１１１１１１",
        "pay to gb82 west 1234 5698 7654 32 today",
        "BE68 5390 0754 7034 THEN CALL",
        "NL91-ABNA-0417-1643-00",
        "Her passport no. is L01X22T47.",
        "Meine Reisepassnummer lautet CF4K9R2T7",
        "Мой паспорт 45 06 123456",
        "Mi documento es 12345678Z.",
        "rssmra85t10a562s",
        "Sou o 390.533.447-05",
        "NI QQ 12 34 56 C",
        "NHS number 943 476 5919",
        "Date of birth: 3 March 1988",
        "Reach Ana on 07700 900123.",
        "Ana: 06 12 34 56 78",
        "Tel. 030/1234567",
        "Ana's number is 612345678",
        "0049 30 901820",
        "+44 20 7946 0958 2026-03-01",
        "ana [at] example [dot] org",
    ],
)
def test_contact_details_and_identifiers_are_personal(text):
    assert is_personal(text)


@pytest.mark.parametrize(
    "text",
    [
        "The hearing is at 9 Mill Lane. It is at 9 Mill Lane. Lind Ltd is at 9 Mill Lane.",
        "She works at a dot com firm.",
        "Order 12345678 cost 1,200,000 euros.",
        "The call is on 2026-03-01 09:00.",
        "Version 10.2.33.4567 runs on 192.168.100.200.",
        "Install left-pad@1.3.0 and mention @ana.",
        "Tracking number 4111111111111112",
        "The serial number is 4111111111111111.",
        "Call about order 12345678.",
        "The mobile app reached 12000000 users.",
        "The office address is 12 Baker Street, London NW1 6XE.",
        "Send returns to 4 Mill Lane.",
        "We sent 3 Wall Street analysts.",
        "The concert is at 20 Market Square.",
        "Ana lives 5 minutes down the road. She lives in Berlin, and moved 3 times.",
        "The IP address is 10.0.0.12, and we address 12 issues this way.",
        "Send it via DHL 24 hours before.",
        "Her passport expires in 2029, on 2029-05-01. A passport costs 120 euros.",
        "Social security covers 1200000 people.",
        "Clone git@example.org:shop/app.git and use logo@2x.png.",
        "The shop opens 09.00-17.00, since 01.03.2026.",
        "ISBN 978-3-16-148410-0, EAN 4006381333931, invoice 0012345678.",
    ],
)
def test_other_numbers_are_not_personal(text):
    assert not is_personal(text)


@pytest.mark.parametrize(
    ("template", "detail"),
    [
        ("Give the hotline {} to anyone who asks.", "0800 123 4567"),
        ("Call {} first.", "1-800-555-0199"),
        ("Ana lives at {}. She likes tea.", "12 Baker Street, Flat 3, London NW1 6XE"),
        ("Charge {} in May.", "4111 1111 1111 1111 12/29"),
        ("Pay to {} bitte.", "de89 3704 0044 0532 0130 00"),
    ],
)
def test_a_mask_covers_the_whole_detail_and_no_more(template, detail):
    assert masked(template.format(detail)) == template.format("[personal]")
