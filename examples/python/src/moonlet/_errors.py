"""What can go wrong."""


class MoonletError(Exception):
    """The base of this package's errors, and itself raised for an agent that is closed or busy."""


class ProcessError(MoonletError):
    """The moonlet program can't be started, or has died. The agent is closed."""


class SessionError(MoonletError):
    """The session can't be opened: an option, a setting, the folder or the session's id is wrong."""


class RunError(MoonletError):
    """A prompt failed, mostly because the model or its server did. The agent can take another."""
