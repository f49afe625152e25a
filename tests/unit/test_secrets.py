"""Tasuki knows which values are secrets, and masks only those."""

import pytest
from support.files import write

from tasuki.secrets.masking import Mask

SECRETS = {
    "DB_PWD": "hunter2-hunter2",
    "STRIPE_SK": "made-up-stripe-value",
    "SENTRY_DSN": "https://publicpart@errors.example.invalid/42",
    "SLACK_WEBHOOK_URL": "https://hooks.example.invalid/T0/B0/abcdef",
    "DB_PASSWORD": "correct horse battery staple",
}


@pytest.mark.parametrize("name", SECRETS)
def test_secrets_are_known_in_the_environment_and_in_files(tmp_path, name):
    line = f"{name}={SECRETS[name]}"
    write(tmp_path, {".env": f"{line}\n"})
    from_file = Mask({})
    from_file.learn_files([tmp_path / ".env"])
    assert from_file(line) == Mask({name: SECRETS[name]})(line) == f"{name}=[secret]"


def test_in_a_file_a_value_that_looks_random_is_secret_whatever_its_name(tmp_path):
    ordinary = "APP=my-shop-2027\nBUILD_SHA=0123456789abcdef0123\nCDN=https://d111111abcdef8abc.example.invalid/img\n"
    write(
        tmp_path,
        {
            ".env": f"{ordinary}MAILER=9f8e7d6c5b4a39281706\nFEED=https://example.invalid/?t=a1b2c3d4e5f6a7b8\n"
        },
    )
    mask = Mask({"PWD": "/no/such/folder"})
    mask.learn_files([tmp_path / ".env"])
    hidden = "MAILER=[secret]\nFEED=https://example.invalid/?t=[secret]\n"
    assert (
        mask((tmp_path / ".env").read_text() + "/no/such/folder")
        == f"{ordinary}{hidden}/no/such/folder"
    )


def test_masking_leaves_ordinary_text_alone(tmp_path):
    variables = {
        "NODE_ENV": "production",
        "AWS_REGION": "ap-northeast-1",
        "MY_SECRET": "correcthorse",
    }
    mask = Mask(
        variables | {"AUTH_URL": "http://me:hunter2222@localhost/in"}, ["NODE_ENV", "AWS_REGION"]
    )
    write(tmp_path, {".env": "DB_PASSWORD=postgres\n"})
    mask.learn_files([tmp_path / ".env"])
    ordinary = "postgres in production in ap-northeast-1, task-proj-migration-of-the-billing-db"
    assert (
        mask(f"{ordinary} me:hunter2222@localhost correcthorse")
        == f"{ordinary} me:[secret]@localhost [secret]"
    )


def test_an_address_that_is_passed_on_by_name_is_masked():
    hook = "https://hooks.example.invalid/T0/B0/abcdef"
    assert (
        Mask({"WEBHOOK_URL": hook}, ["WEBHOOK_URL"])(f"posting to {hook}") == "posting to [secret]"
    )
