"""The runner `api`: its models, its providers and its built-in agent."""

TEXTS = {
    "api.no_model": ('The runner api needs a model. Set `model = "PROVIDER:NAME"` in {path}.'),
    "api.not_a_model": (
        'The runner api needs its model as PROVIDER:NAME, but has "{model}". '
        "The providers are {providers:commas}."
    ),
    "api.unknown_provider": (
        "{problem} To add one, give its `base_url` under [providers.NAME] in {path}."
    ),
    "api.needs_base_url": "providers.{name} needs a `base_url`, such as http://127.0.0.1:8080/v1.",
    "api.not_an_address": (
        "providers.{name}.base_url must be an address that begins with http:// or https://, "
        "without a password."
    ),
    "api.not_a_provider_name": (
        'A provider\'s name has only letters, digits, - and _, unlike "{name}".'
    ),
    "api.key_is_no_name": (
        "providers.{name}.key must be the name of the variable that holds the key, such as "
        "MY_API_KEY, and not the key itself."
    ),
    "api.small_context": "providers.{name}.context must be at least {least} tokens.",
    "api.half_a_price": "providers.{name} needs both `input_price` and `output_price`, or neither.",
    "api.only_for_user": (
        "`model` and [providers] belong in your own config.toml. A repository cannot say where "
        "your code and your key are sent."
    ),
    "api.install": (
        'To work with only a model, from an API or on this machine, set `model = "PROVIDER:NAME"` '
        "in your config.toml. docs/api.md has examples."
    ),
    "api.no_tools": "The MCP server {server} did not list its tools.",
    "api.agent": "The built-in agent",
    "api.no_key": "{variable} is not set.",
    "api.set_key": "Put a valid key in {variable} to log in, then retry.",
    "api.name_key": (
        "The server wants a key to log in. Name its variable as `key` under [providers.{name}], "
        "then retry."
    ),
    "api.unreachable": "{url} cannot be reached. Check that its server runs. {error}",
    "api.service_ended": "Tasuki's model service has ended unexpectedly. {log} may say why.",
    "api.repeats_itself": "The model made the same call again and again: {call}",
    "api.compacted": "The context was nearly full, so the earlier steps were shortened.",
    "api.images_left_out": "The model does not accept images, so they are left out.",
    "api.works": "{model} answers, and calls tools",
    "api.calls_no_tools": "{model} answers, but did not call the tool that it was asked to call",
    "api.enable_tools": (
        "Choose a model that can call tools, and turn that on in its server: `--jinja` for "
        "llama.cpp, or `--enable-auto-tool-choice` for vLLM."
    ),
    "api.serves": "{name} answers, and has {models}",
    "api.serves_nothing": "{name} answers, but has no model",
    "api.no_answer": "{name} gave no answer within {seconds} seconds.",
    "api.set_context": (
        "Set `context` under [providers.{name}] to the server's context size. Some servers "
        "silently cut a longer conversation."
    ),
    "api.not_set_up": "no model is set",
}
