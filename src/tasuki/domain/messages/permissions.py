"""What an agent asks permission for."""

TEXTS = {
    "permissions.question": "{profile} wants to {request}",
    "permissions.read": "read: {target}",
    "permissions.edit": "change: {target}",
    "permissions.shell": "run: {target}",
    "permissions.web": "use the web: {target}",
    "permissions.other": "use: {target}",
}
