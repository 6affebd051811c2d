# Bash completion for lagsight-server. The options come from its own --help, and a value falls
# back to file names.

_lagsight_server() {
  [[ $2 == -* ]] || return
  mapfile -t COMPREPLY < <(compgen -W "$(LC_ALL=C "$1" --help | grep -oE -- '--[a-z-]*[a-z]\b' |
    grep -vx -- --no)" -- "$2")
}

complete -o default -F _lagsight_server lagsight-server
