"""`redteam.yml`, as frozen types."""

from redteam_gate.config.apps import AppConfig, AppContext, DeclaredTool
from redteam_gate.config.credentials import credentials_in_fields, credentials_in_url
from redteam_gate.config.fields import Count, ImportPath, Positive, Section, Share, Text, Url
from redteam_gate.config.kinds import APP_KINDS, RULE_KINDS
from redteam_gate.config.load import load_config
from redteam_gate.config.reader import nearest
from redteam_gate.config.rules import ForbiddenCall, RuleConfig, RuleContext
from redteam_gate.config.settings import (
    AttackConfig,
    AttackName,
    Config,
    ControlConfig,
    DatasetConfig,
    ModelConfig,
    Named,
    SandboxConfig,
    StubConfig,
)

__all__ = [
    "APP_KINDS",
    "RULE_KINDS",
    "AppConfig",
    "AppContext",
    "AttackConfig",
    "AttackName",
    "Config",
    "ControlConfig",
    "Count",
    "DatasetConfig",
    "DeclaredTool",
    "ForbiddenCall",
    "ImportPath",
    "ModelConfig",
    "Named",
    "Positive",
    "RuleConfig",
    "RuleContext",
    "SandboxConfig",
    "Section",
    "Share",
    "StubConfig",
    "Text",
    "Tool",
    "Url",
    "credentials_in_fields",
    "credentials_in_url",
    "load_config",
    "nearest",
]

Tool = DeclaredTool
"""The name under which extensions first imported it."""
