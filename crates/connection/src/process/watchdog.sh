# Ends the servers of a Patchbay that has died. Each line on stdin lists their process groups; $1 is their mark.
trap '' HUP INT TERM
mark=$1
groups=
while read -r line; do groups=$line; done

signal() {
    found=1
    for group in $groups; do
        kill -s "$1" -- "-$group" && found=0
    done
    for marked in $(grep -lsz "^$mark" /proc/[0-9]*/environ); do
        pid=${marked#/proc/}
        kill -s "$1" "${pid%/environ}" && found=0
    done
    return $found
}

signal TERM && sleep 1 && signal KILL
