"""Every setting, in the order in which they are listed."""

from ideamine.base.setting_table import council, general, loop, memory, models, search, sharing
from ideamine.base.setting_table.setting import RUNNERS, SWITCH, Setting


SETTINGS = {
    setting.key: setting
    for setting in (
        *general.SETTINGS,
        *models.SETTINGS,
        *search.SETTINGS,
        *sharing.SETTINGS,
        *memory.SETTINGS,
        *loop.SETTINGS,
        *council.SETTINGS,
    )
}
