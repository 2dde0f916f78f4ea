# Types "moonlet ARGUMENTS" and one Tab into a new zsh, and prints what the line has become.
zmodload zsh/zpty
zpty shell env TERM=dumb zsh -f -i
zpty -w shell 'fpath+=(~/.local/share/zsh/site-functions); autoload -Uz compinit; compinit -u -D'
zpty -w shell 'moonlet() { echo "completed:" "$@"; echo fini""shed }; echo rea""dy'
zpty -r shell screen '*ready*'
zpty -w shell "moonlet $*"$'\t'
zpty -r shell screen '*finished*'
zpty -d shell
print -r -- $screen
