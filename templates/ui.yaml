# Your own settings for cockpit, in every project.
version: 1

# language: zh        # en, zh; a project's cockpit.yaml comes first
# theme: light        # dark, light, terminal
# bell: false
# desktop: false

# Runs when a run needs you or ends, also with no pane open.
# notify: notify-send {title} {message}

# The groups are everywhere, run, todo, review and rules. docs/keys.md names the actions.
# keys:
#   everywhere:
#     help: "? f1"
#   run:
#     pause: ctrl+p
