import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugloom import mask_secrets
from plugloom.model.secrets import find_secrets

SECRET = "s3cr3tV4lue9s3cr3tV4lue9"
PLACES = [
    "curl -H 'Authorization: Bearer @' x",
    "curl -H 'Authorization: @' x",
    "curl -H 'x-api-key: @' x",
    "curl -H 'Cookie: a=1; session=@' x",
    "export OPENAI_API_KEY=@ && run",
    "SECRET_KEY_BASE=@ rails s",
    "API_KEY_PROD=@ ./deploy",
    "STRIPE_KEY_2=@",
    "PGPASSWORD=@ psql",
    "AWS_SECRET_ACCESS_KEY='@' aws s3 ls",
    "aws configure set aws_secret_access_key @",
    "aws_secret_access_key = @",
    "DB_PASS=@ ./start",
    "curl -u me:@ x",
    "mysql -u root -p@ shop",
    "sshpass -p @ ssh box",
    "az login -u me -p @",
    "redis-cli -h box -a @ ping",
    "gh secret set DEPLOY --body '@'",
    "echo @ | docker login -u me --password-stdin",
    *(
        "vault login @",
        "vault login -no-print -address=https://x.test '@'",
        "vault operator unseal @",
        'cargo login "@"',
    ),
    *("wandb login --relogin @", "ngrok config add-authtoken @", "poetry config pypi-token.pypi @", "cf auth me @"),
    *("htpasswd -bc .htpasswd me @", "htpasswd -nbB me @", "rabbitmqctl add_user me @", "mysqladmin -u me password @"),
    *("mc alias set s3 https://x.test me @", "dotnet user-secrets set Db:Main @", "redis-cli -h box AUTH @"),
    *("mongosh -u me -p @", "helm registry login x.test -u me -p @", "twine upload -u me -p @ dist/*", "7z x -p@ a.7z"),
    *("sqlcmd -S box -U sa -P '@'", "unzip -P @ a.zip", "ldapsearch -D cn=me -w @", "ssh-keygen -t rsa -N @ -f id"),
    *("openssl pkcs12 -export -passout pass:@", "keytool -list -storepass @", "dotnet nuget push a.nupkg -k @"),
    *("smbclient //box/share -U me%@", "http -a me:@ x.test", "echo @ | sudo -S ls", "echo me:@ | sudo chpasswd"),
    *("CREATE USER me IDENTIFIED BY '@';", "alter role me with password '@'", "npm config set //x.test/:_authToken @"),
    "<password>@</password>",
    "login --password @ --quiet",
    "login --api-key=@",
    '{"access_token": "@"}',
    '{"clientSecret":"@"}',
    'os.environ["API_TOKEN"] = "@"',
    "  password: @\n  user: me",
    "//registry.test/:_authToken=@",
    "Server=db;Password=@;Encrypt=true",
    "https://x.test/?token=@&page=2",
    "machine x.test login me password @",
    "echo sk-ant-api03-@",
    "first\nghp_@",
    "-----BEGIN RSA PRIVATE KEY-----\n@\n-----END RSA PRIVATE KEY-----",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n@",
]


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_masked_however_often_the_text_was_put_into_json(place):
    text = place.replace("@", SECRET)
    for _ in range(3):
        masked = mask_secrets(text)
        assert "s3cr3t" not in masked and "V4lue" not in masked and "[masked]" in masked
        assert mask_secrets(masked) == masked
        text = json.dumps({"command": text})


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("psql postgres://app:hunter@db/shop", "psql postgres://app:[masked]@db/shop"),
        ("redis://:p@ss@cache:6379/0", "redis://:[masked]@cache:6379/0"),
        ("amqp://me:ab/cd+e@queue/", "amqp://me:[masked]@queue/"),
        ("POSTGRES_PASSWORD: postgres", "POSTGRES_PASSWORD: [masked]"),
        ("machine box\n 2\tlogin me\n 3\tpassword tiger", "machine box\n 2\tlogin me\n 3\tpassword [masked]"),
        ("- name: DB_PASSWORD\n  value: 'tiger'", "- name: DB_PASSWORD\n  value: '[masked]'"),
        ("- name: DB_PASSWORD\n  value: $(OTHER)", "- name: DB_PASSWORD\n  value: $(OTHER)"),
        ("privateKey: Uint8Array; private_key = vec![0u8; 32]", "privateKey: Uint8Array; private_key = vec![0u8; 32]"),
        ("PASSWORD=a,b;c&d run", "PASSWORD=[masked] run"),
        ("password = 'two words' # mine", "password = '[masked]' # mine"),
        (r'-d "{\"password\": \"a b\", \"n\": 1}"', r'-d "{\"password\": \"[masked]\", \"n\": 1}"'),
        ("TOKEN=" + "x" * 5000 + " run", "TOKEN=[masked] run"),
        ("id AKIA" + "Q7" * 8, "id [masked]"),
        ("mail SG." + "a" * 22 + "." + "b" * 43, "mail [masked]"),
        ("runner glrt-" + "a1" * 12, "runner [masked]"),
    ],
)
def test_only_the_secret_goes(text, masked):
    assert mask_secrets(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "git show 4f2a9c1e4f2a9c1e4f2a9c1e",
        "cat src/token/parser.py",
        "a basic example",
        "sorted(rows, key=len)",
        "def login(user: str, password: str) -> Token:",
        "token = lexer.next_token()",
        "connect(password=password, api_key=settings.api_key)",
        'api_key = os.environ["API_KEY"]',
        "if token == other:",
        "max_tokens=4096 token_count=12",
        '{"key": "name", "primary_key": true}',
        "TOKEN_FILE=/run/token PWD=/home/me/app2/src/main",
        'curl -H "Authorization: Bearer $TOKEN" http://localhost:8080/@me',
        "API_KEY=${API_KEY} docker run -u 1000:1000 app",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'grep -rn "password=" src "docs"',
        "npm_config_registry hf_hub_download_file sk-learn-compatible-model",
        "git commit -m 'Fix the token refresh and the password reset'",
        *("vault login failed again", "vault login -method=userpass username=me2024", "run `cargo login` first"),
        *(
            'vault login "$TOKEN"',
            "vault login - < token1.txt",
            "htpasswd -c .htpasswd me",
            "mkdir -p a; mysql -p shop",
        ),
        *("ssh-keygen -t ed25519 -N '' -f id", 'ssh-keygen -N "" -f id', "sshpass -f file ssh -p 2222 box"),
        *(
            "docker run --name mongo -p 27017:27017 mongo",
            "docker run --name mysql -p3306:3306 mysql",
            "unzip -p a.zip",
        ),
        "gh auth login -p ssh",
        "date -u +%H:%M; docker login --password-stdin registry.test",
    ],
)
def test_ordinary_code_and_commands_are_left_alone(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        "key=",
        "key ",
        "eyJ=",
        "sk-",
        "://a:",
        "a://b:c@",
        "token",
        "\\",
        'key="',
        "PRIVATE KEY-----",
        " ",
        "zip ",
        "vault login -a ",
    ],
)
def test_repetition_does_not_hang_it(piece):
    """Quadratic time would take minutes."""
    assert mask_secrets("key" + piece * (100_000 // len(piece)) + "\n\nls").endswith("ls")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PLACES, SECRET, " ", "\n", '"', "\\"])).map("".join))
def test_spans_are_in_order_and_apart(text):
    edges = [edge for span in find_secrets(text) for edge in span]
    assert edges == sorted(set(edges))
