"""Upper limits on input, which several packages share."""

IDEA_CHARACTERS = 100_000
IDEAS_PER_PASTE = 1_000
REQUEST_BYTES = 2 * 1024 * 1024
NOTE_BYTES = 5 * 1024 * 1024
# A backlog that is sent to the app. The command reads a file of any size.
BACKLOG_UPLOAD_BYTES = 20 * 1024 * 1024
IMAGE_BYTES = 20 * 1024 * 1024
# A small file can decode to a huge image, so pixels are limited as well as bytes.
IMAGE_PIXELS = 50_000_000
PICTURES_PER_IDEA = 20
PROMPT_CHARACTERS = 100_000
# The highest idea number. It is below 2**53, so JavaScript holds it exactly.
MAX_IDEA_NUMBER = 10**15 - 1
# How many ideas a message lists before it abbreviates the rest.
MAX_LISTED_IN_MESSAGE = 20
