"""The variables by which each cloud's SDK finds its region, endpoint and login.

The usual ones are named beside their pattern, because an entry that `tasuki install` writes cannot
hold a pattern.
"""

from contextlib import suppress
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.host.environment import Env, names
from tasuki.runners.restrictions import read_settings, table, texts
from tasuki.sandbox import places

AWS = names("""
    AWS_* AWS_REGION AWS_DEFAULT_REGION AWS_PROFILE
    AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_CA_BUNDLE
    AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK
    AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE AWS_EC2_METADATA_DISABLED AWS_USE_FIPS_ENDPOINT
    AWS_ENDPOINT_URL AWS_ENDPOINT_URL_BEDROCK_RUNTIME
""")
GOOGLE = names("""
    GOOGLE_CLOUD_* GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GOOGLE_CLOUD_QUOTA_PROJECT
    GCLOUD_PROJECT GCP_PROJECT GOOGLE_APPLICATION_CREDENTIALS
    GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES GOOGLE_API_CERTIFICATE_CONFIG
    CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_CORE_PROJECT
    GCE_METADATA_* METADATA_SERVER_DETECTION
""")
# AZURE_* is left out, because it also holds the keys of storage accounts and of Azure DevOps.
AZURE = names("""
    AZURE_CLIENT_* AZURE_CLIENT_ID AZURE_CLIENT_SECRET
    AZURE_TENANT_ID AZURE_ADDITIONALLY_ALLOWED_TENANTS
    AZURE_AUTHORITY_HOST AZURE_REGIONAL_AUTHORITY_NAME AZURE_POD_IDENTITY_AUTHORITY_HOST
    AZURE_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE AZURE_TOKEN_CREDENTIALS
    AZURE_USERNAME AZURE_PASSWORD AZD_CONFIG_DIR
    IDENTITY_ENDPOINT IDENTITY_HEADER IDENTITY_SERVER_THUMBPRINT IMDS_ENDPOINT
    MSI_ENDPOINT MSI_SECRET
""")

_GOOGLE_LOGINS = names("""
    ~/.config/gcloud $XDG_CONFIG_HOME/gcloud $CLOUDSDK_CONFIG
    $GOOGLE_APPLICATION_CREDENTIALS $GOOGLE_API_CERTIFICATE_CONFIG
""")


def google_logins(env: Env) -> list[Path]:
    """Return the files of a login to Google Cloud, with the token that a federated one names."""
    paths = places.existing(_GOOGLE_LOGINS, env)
    for login in places.existing(("$GOOGLE_APPLICATION_CREDENTIALS",), env):
        with suppress(Invalid):
            token_file = texts(table(read_settings(login), "credential_source").get("file"))
            paths += places.existing(tuple(token_file), env)
    return paths
