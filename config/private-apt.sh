# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Sourced after common.sh: downloads from Debian's archive, with no privilege and no trace in apt.

# Prints the files of apt's configuration that name the distribution's own archive.
archive_source_files() {
	local codename

	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(SOURCESENTRY)' |
		sed -En "s/^($codename|[a-z]*stable|testing|sid)(-[a-z]+)? (.*):[0-9]+$/\3/p" | sort -u
}

# Copies them with binary entries turned into the given type, which keeps mirrors and keys.
write_private_configuration() {
	local type=$1 file

	mkdir -p "$work/sources" "$work/lists/partial" "$work/cache"
	while read -r file; do
		sed -E -e '/^\s*deb-src\s/d' -e "s/^\s*deb(\s)/$type\1/" \
			-e "s/^Types:.*/Types: $type/I" "$file" >"$work/sources/${file##*/}"
	done < <(archive_source_files)
	cat >"$work/apt.conf" <<-EOF
		Dir::Etc::SourceList "/dev/null";
		Dir::Etc::SourceParts "$work/sources";
		Dir::State::Lists "$work/lists";
		Dir::Cache "$work/cache";
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	EOF
}

private_apt() {
	(cd "$work" && apt-get -c apt.conf "$@")
}

# Usage: start_private_apt deb|deb-src
# Makes the folder $work, where private_apt puts its downloads. It goes when the script ends.
start_private_apt() {
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	chmod 755 "$work" # apt downloads as a user of its own
	write_private_configuration "$1"
	quietly private_apt update || say "some source lists could not be read; trying with the rest"
}
