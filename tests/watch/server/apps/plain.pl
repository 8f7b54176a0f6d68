# The twin of plain.py, in a language that loads no hook. It calls its model with curl.
use strict;
use warnings;
use IO::Socket::INET;
use JSON::PP;

my $json = JSON::PP->new->canonical;
if (open my $file, '<', '.env') {
    /(\w+)=(.*)/ and $ENV{$1} //= $2 while <$file>;
}
save('>', 'address.log', $ENV{OPENAI_BASE_URL});

sub save {
    my ($mode, $name, $text) = @_;
    open my $file, $mode, $name or die $!;
    print $file $text;
}

sub call {
    my ($prompt) = @_;
    my ($how) = split ' ', $prompt;
    my $path = $how eq 'legacy' ? '/complete' : '/chat/completions';
    my @messages = ({ role => 'user', content => $prompt });
    if ($how eq 'search') {
        my $function = { name => 'search', arguments => '{}' };
        my $search = { id => '1', type => 'function', function => $function };
        push @messages, { role => 'assistant', tool_calls => [$search] },
            { role => 'tool', tool_call_id => '1', content => 'We open at nine.' };
    }
    my $stream = $how eq 'stream' ? \1 : \0;
    open my $curl, '-|', qw(curl --silent --include --no-buffer --compressed),
        '--header', "Authorization: Bearer $ENV{OPENAI_API_KEY}",
        '--data', $json->encode({ model => 'm', messages => \@messages, stream => $stream }),
        "$ENV{OPENAI_BASE_URL}$path?version=1" or die $!;
    my ($head, $text) = (do { local $/ = "\r\n\r\n"; scalar <$curl> }, '');
    while (<$curl>) {
        save('>', 'first-piece', '');
        $text .= $_;
    }
    close $curl or return 'The connection broke.';
    save('>>', 'responses.log', $json->encode([ 0 + (split ' ', $head)[1], $head, $text ]) . "\n");
    return "It said $text";
}

my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ARGV[0]", Listen => 64, Reuse => 1);
while (my $client = $server->accept) {
    next if fork;
    my $head = do { local $/ = "\r\n\r\n"; <$client> };
    read $client, my $body, $head =~ /content-length: (\d+)/i ? $1 : 0;
    my $text = $body ? call($json->decode($body)->{prompt}) : '';
    print $client "HTTP/1.0 200 OK\r\nContent-Length: ", length $text, "\r\n\r\n$text";
    exit;
}
