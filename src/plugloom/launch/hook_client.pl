# Carry one hook's payload to the host, and its answer back. A CLI starts this for every event.
#
# It is in Perl, which starts five times as fast as Python. hook_client.py does the same on a system without Perl, and
# one set of tests holds for both. The host puts the settings above this text. It loads no module, not even `strict`,
# as `Socket` alone would double its cost, and whatever goes wrong, it says nothing.

my $PROBE_SECONDS = 0.1;
my $TICKET = "\0";
my $HUNG = "hung\n";

sub main {
    my ($route) = @_;
    binmode $_ for STDIN, STDOUT;
    $SIG{PIPE} = "IGNORE";
    $SIG{ALRM} = sub { die $HUNG };
    alarm $patience;
    my $payload = read_all(STDIN);
    my $answer = eval { ask($route, $payload) };
    alarm 0;
    print $answer // go_without($route, $@);
}

sub ask {
    my ($route, $payload) = @_;
    if (-e "$folder/hung") {
        probe();
        rmdir "$folder/hung";
    }
    my $answer = post($route, $payload);
    while ($answer =~ s/^$TICKET//) {
        $answer = post("answer", qq({"ticket":"$answer"}));
    }
    rmdir "$folder/told";
    return $answer;
}

# Hooks run side by side, and only the one that makes the mark may tell the person.
sub go_without {
    my ($route, $why) = @_;
    mkdir "$folder/hung" if $why eq $HUNG;
    if ($route ne "status" and open my $missed, ">>", "$folder/missed") {
        print $missed "$route\n";
    }
    return $notices{$route} if $notices{$route} and mkdir "$folder/told";
    return "";
}

sub post {
    my ($route, $payload) = @_;
    alarm $patience;
    my $host = send_request($route, $payload);
    my $reply = read_all($host) or die;
    return $reply =~ m{^HTTP/1.1 200 .*?\r\n\r\n(.*)}s ? $1 : "";
}

# Has a host that hung come back? This must not block, though its queue of connections may be full.
sub probe {
    my $host = send_request("ping", "", $O_NONBLOCK);
    vec(my $watched, fileno $host, 1) = 1;
    select($watched, undef, undef, $PROBE_SECONDS) > 0 or die $HUNG;
}

sub send_request {
    my ($route, $payload, $flags) = @_;
    # A host that wakes up after `until` knows that its answer would go nowhere. `time` rounds down, to the safe side.
    my $body = sprintf '{"until":%d,"hold":%s,"payload":%s}', time + $patience, $patience / 2,
        $payload =~ /\S/ ? $payload : "{}";
    socket my $host, $AF_UNIX, $SOCK_STREAM, 0 or die;
    binmode $host;
    fcntl $host, $F_SETFL, $flags if $flags;
    connect $host, $address or die;
    my $request = "POST /agent/$route HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
        . "Authorization: Bearer $token\r\nContent-Type: application/json\r\n"
        . "Content-Length: " . length($body) . "\r\n\r\n$body";
    # A host that refuses a request, as for its size, answers and hangs up without reading the rest.
    while (length $request) {
        my $sent = syswrite $host, $request or last;
        substr $request, 0, $sent, "";
    }
    return $host;
}

sub read_all {
    my ($file) = @_;
    my $all = "";
    1 while sysread $file, $all, 1 << 16, length $all;
    return $all;
}

main(@ARGV);
