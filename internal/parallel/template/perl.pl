# Evaluates the expressions of {= ... =}, with the functions that GNU parallel offers them.
# A request is a count and so many fields. An answer is a verdict, a space and a text. NUL ends each.
package Hocket;
open my $requests, '<&', STDIN or die;
open my $answers, '>&', STDOUT or die;
open STDIN, '<', '/dev/null';
open STDOUT, '>&', STDERR;
binmode $_ for $requests, $answers;
select((select($answers), $| = 1)[0]);

sub field { local $/ = "\0"; my $text = <$requests> // exit; chomp $text; $text }

package main;
sub seq        { $Hocket::seq }
sub total_jobs { $Hocket::total }
sub skip       { $Hocket::verdict = 'skip' }
sub uq         { $Hocket::verdict = 'unquoted' unless $Hocket::verdict eq 'skip' }
sub slot       { die "slot() is not supported, since a job has no slot until it starts; use {%}\n" }
sub pQ         { $_[0] =~ s/(?=[\\"\@\$])/\\/gr }
sub Q          { $_[0] =~ m{\A[-\w+./]+\z}a ? $_[0] : "'" . $_[0] =~ s/'/'"'"'/gr . "'" }
$job = bless {};

while (1) {
    ($Hocket::code, $Hocket::value, $Hocket::seq, $Hocket::total, @arg) = map { Hocket::field() } 1 .. Hocket::field();
    unshift @arg, undef;
    ($Hocket::verdict, $_) = ('ok', $Hocket::value);
    my $function = $Hocket::compiled{$Hocket::code} ||= eval "sub { $Hocket::code\n}";
    ($Hocket::verdict, $_) = ('error', $@) unless $function && eval { $function->(); 1 };
    ($Hocket::verdict, $_) = ('error', 'a command cannot take a NUL byte') if /\0/;
    printf $answers "%s %s\0", $Hocket::verdict, $_;
}
