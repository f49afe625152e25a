"""The user's models and providers, as people type them."""

import subprocess
import sys

import pytest
from support.files import write

from tasuki.config import models, settings
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.providers import Api

LOCAL = '[providers.Local]\nbase_url = "http://127.0.0.1:8080/v1"\n'


def choose(home, config, typed=None, **env):
    write(home, {"config.toml": config})
    return models.choose(home, typed, env)


@pytest.mark.parametrize("typed", ["local:qwen3:8b", " LOCAL: qwen3:8b ", "ｌｏｃａｌ：qwen3:8b"])
def test_a_model_keeps_its_own_colon_however_its_provider_is_spelt(tmp_path, typed):
    model = choose(tmp_path, LOCAL, typed)
    assert (str(model), model.provider.api) == ("local:qwen3:8b", Api.COMPATIBLE)


def test_an_endpoint_never_gets_another_providers_key(tmp_path):
    assert choose(tmp_path, LOCAL, "local:m", OPENAI_API_KEY="dummy").provider.key is None


def test_a_built_in_provider_needs_no_entry_and_can_have_one(tmp_path):
    provider = choose(tmp_path, 'model = "google:m"', GOOGLE_API_KEY="dummy\n").provider
    assert (provider.api, provider.key) == (Api.GOOGLE, "dummy")

    config = '[providers.anthropic]\nkey = "WORK_KEY"'
    provider = choose(tmp_path, config, "anthropic:m", ANTHROPIC_API_KEY="private").provider
    assert (provider.key_variable, provider.key) == ("WORK_KEY", None)


@pytest.mark.parametrize(
    ("config", "typed", "code"),
    [
        ("", None, "api.no_model"),
        ("", "gpt-5.1", "api.not_a_model"),
        (LOCAL, "local:", "api.not_a_model"),
        (LOCAL, "locl:m", "api.unknown_provider"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(tmp_path, config, typed, code):
    with pytest.raises(TasukiError) as refusal:
        choose(tmp_path, config, typed)
    assert refusal.value.message.code == code


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("context = 8192", "needs a `base_url`"),
        ('base_url = "localhost:8080/v1"', "begins with http://"),
        ('base_url = "http://me:dummy-secret@host/v1"', "without a password"),
        ('base_url = "http://host/v1"\nkey = "sk-dummy-secret"', "not the key itself"),
        ('base_url = "http://host/v1"\ncontext = 8', "at least 4096"),
        ('base_url = "http://host/v1"\ninput_price = 1', "both"),
    ],
)
def test_a_wrong_provider_is_refused_without_showing_a_secret(tmp_path, entry, words):
    with pytest.raises(Invalid, match=words) as refusal:
        choose(tmp_path, f"[providers.local]\n{entry}", "local:m")
    assert "dummy-secret" not in str(refusal.value)


def test_a_repository_cannot_name_a_provider(tmp_path):
    write(tmp_path, {".tasuki/config.toml": LOCAL})
    with pytest.raises(Invalid, match="your own config"):
        settings.of_repo(tmp_path)


def test_only_the_model_service_loads_pydantic_ai():
    """A worker and a dispatcher load everything that they could ever need."""
    code = """if True:
        import sys
        from tasuki.cli import doctor
        from tasuki.host import preload
        preload.load_everything()
        assert {"tasuki.runners.api.tools.web", "tasuki.domain.messages.api"} <= set(sys.modules)
        sys.exit("pydantic_ai" in sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
