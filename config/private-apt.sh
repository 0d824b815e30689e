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
	local type=$1 architecture=$2 file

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
	[[ -z $architecture ]] || cat >>"$work/apt.conf" <<-EOF
		APT::Architecture "$architecture";
		#clear APT::Architectures;
		APT::Architectures { "$architecture"; };
		Dir::State::status "/dev/null";
	EOF
}

private_apt() {
	(cd "$work" && apt-get -c apt.conf "$@")
}

# Usage: start_private_apt deb|deb-src [ARCHITECTURE]
# Makes the folder $work, where private_apt puts its downloads. It goes when the script ends.
start_private_apt() {
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	chmod 755 "$work" # apt downloads as a user of its own
	write_private_configuration "$1" "${2-}"
	quietly private_apt update || say "some source lists could not be read; trying with the rest"
}

# Usage: unpack_packages FOLDER PACKAGE...
# Replaces the folder by the files of these packages, without documentation or static libraries.
unpack_packages() {
	local folder=$1 package

	quietly private_apt download "${@:2}" ||
		die "cannot download the packages; check apt's access to the archive of Debian 12"
	rm -rf "$folder"
	mkdir -p "$folder"
	for package in "$work"/*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -x -C "$folder" --no-same-owner --exclude=./usr/share/doc --exclude='*.a'
	done
}
