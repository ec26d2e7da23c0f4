# Hand one hook to the launcher's port with bash's own commands, so that the CLI's shell starts no other program.
#
# The shell reads this with `.`, and the host puts the settings above this text. If it returns, it has taken none of
# the payload, and the client in Perl or Python does the work.

set +eu                                  # the person's start-up files may have set them
read -r -N 1 _ <"$this_file" || return 0 # only bash 4.1 and later can read a pipe quickly
[[ -z $TMOUT ]] || return 0              # it would put a time limit on each read
kill -0 "$launcher" || return 0          # once it has gone, another user could hold its port
command exec 3<>"/dev/tcp/127.0.0.1/$port" || return 0

LC_ALL=C # so that lengths are in bytes
trap '' PIPE
IFS= read -r -t "$patience" -N 1 first # only this one has a time limit, which costs a system call for each byte
[[ $? -le 128 ]] || exit 0
IFS= read -r -N "$most" more
payload=$first$more
headers="Authorization: Bearer $token"$'\r\n'"Connection: close"$'\r\n'"Content-Length: ${#payload}"
printf 'POST /%s HTTP/1.1\r\n%s\r\n\r\n%s' "$1" "$headers" "$payload" >&3

# There is no time limit here: the launcher gives up on a host that hangs, and its own end closes the line.
status=
until [[ $status == "HTTP/1.1 200 "* ]]; do # any other says that plugins are still at work
    read -r status <&3 || exit 0
done
IFS= read -r -N "$most" rest <&3
printf %s "${rest#*$'\r\n\r\n'}"
exit 0
