-- Says whether a path is that of a private file.

require('ambient.interpreted')()

local uv = vim.uv

local M = {}

-- stylua: ignore
local FILES = {
  -- Environments
  '.env*', '*.env', '*_.env*', '.dev.vars*', '.flaskenv', 'env.local', '*.env.local', '*.env.prod*',
  '*.env.dev*', '*.env.staging', 'env.prod', 'env.production', 'env.dev', 'env.development',
  'env.staging', 'env.test', 'env.*.local',
  -- Keys
  'id_rsa*', 'id_dsa*', 'id_ecdsa*', 'id_ed25519*', 'ssh_host_*_key', '*.pem', '*.key', '*.p8', '*.p12',
  '*.pfx', '*.ppk', '*.jks', '*.keystore', '*.keytab', '*.ovpn',
  -- What an editor decrypts as it opens it
  '*.gpg', '*.pgp', '*.asc', '*.age', '*.kdbx', '*.sops.*',
  -- Credential stores
  '.netrc', '_netrc', '.authinfo*', '.pgpass', 'pgpass.conf', '.my.cnf', '.npmrc', '.yarnrc.yml',
  '.pypirc', '.git-credentials', '.htpasswd', '.s3cfg', '.boto', '.vault-token', '.vault_pass*',
  '.terraformrc', '*.tfvars', '*.tfvars.json', '*.tfstate', 'kubeconfig', '*.kubeconfig', 'rclone.conf',
  'auth.json', '.claude.json', 'client_secret*.json', 'service?account*.json', '*credentials',
  '*credentials*.json', 'credentials.toml', 'credentials.y*ml*', 'credentials.ini', 'credentials.txt',
  '*credentials.csv', '*.secret', '*secrets', '*secrets.json', '*secrets.toml', '*secret.y*ml',
  '*secrets.y*ml', 'passwords.txt', 'passwords.csv', 'etc/shadow*', 'etc/gshadow*', 'shadow.????????',
  '*secrets.txt', '*secret.json', '*credentials.y*ml', 'token.json', '.mylogin.cnf', '.pg_service.conf',
  '.config/hub', '.m2/settings*.xml', '.gradle/gradle.properties', '.dockercfg',
  -- Histories
  '.*history', '.histfile', 'fish_history', '*host_history.txt', 'nushell/history.*', '.viminfo', '*.shada',
  -- A hunk of `git add -p`, which does not say what file it is from
  'addp-hunk-edit.diff',
  -- Temporary files of LastPass's and Bitwarden's clients, and of `kubectl edit secret`
  'lpass.*', '.tmp*/rbw', 'kubectl-edit-*',
}

-- stylua: ignore
local FOLDERS = {
  '.ssh', '.gnupg', '.aws', '.azure', '.kube', '.docker', '.password-store', '.passage', '.envs',
  '.env.d', '.secrets', 'secrets', '.bash_sessions', '.zsh_sessions',
  '.config/gcloud', '.config/gh', '.config/op', '.config/sops', '.local/share/keyrings',
  '.local/share/gopass', 'Library/Keychains', 'etc/ssl/private', 'etc/wireguard', 'run/secrets',
  -- Where pass, passage, gopass, Ansible Vault, chezmoi and sops put what they have decrypted
  'dev/shm', 'pass.??????*', 'passage.??????*', 'gopass-*', 'ansible-local-*', 'chezmoi-encrypted*',
  'tmp/#', 'var/folders/*/*/T/#',
}

-- What gets added to the name of a copy.
-- stylua: ignore
local ADDITIONS = {
  -- By editors, people and rotation
  '~$', '%.bak$', '%.backup$', '%.old$', '%.orig$', '%.rej$', '%.sw%l$', '%.tmp$', '[.-]%d+$',
  -- By the compressors that Neovim undoes as it opens a file
  '%.gz$', '%.bz[23]$', '%.br$', '%.lz[4o]?$', '%.lzma$', '%.xz$', '%.z$', '%.zst$',
  -- By merge tools
  '_base_%d+', '_local_%d+', '_remote_%d+', '_backup_%d+',
}
local MAX_LINKS = 40

local WILDCARDS = { ['**'] = '.*', ['*'] = '[^/]*', ['?'] = '[^/]' }

---@class ambient.Pattern
---@field needle string Text that every match holds, which is far quicker to look for.
---@field pattern string

--- A glob as a Lua pattern over a lower-case path that has a slash at both ends.
---@param glob string
---@param ending string `/` for a file or a folder, and `/$` for a file.
---@return ambient.Pattern
local function compile(glob, ending)
  glob = glob:lower():gsub('^%*%*/', ''):gsub('/+$', '')
  local needle = ''
  for literal in glob:gmatch('[^*?#/]+') do
    needle = #literal > #needle and literal or needle
  end
  -- `a/**/b` matches `a/b` too. NUL stands in for it, as no path holds one.
  local pattern = glob:gsub('/%*%*/', '\0'):gsub('[%^$()%%.%[%]+-]', '%%%0')
  pattern = pattern:gsub('%*%*?', WILDCARDS):gsub('%?', WILDCARDS):gsub('%z', '%%f[/].*/')
  return { needle = needle, pattern = (glob:sub(1, 1) == '/' and '^' or '/') .. pattern .. ending }
end

--- Adds a glob that starts at the root, as given and as its links lead. Neovim names a buffer by
--- its real folder, so a `~/.ssh` that links to `~/dotfiles/ssh` would not be recognised.
---@param list ambient.Pattern[]
---@param glob string
local function add_resolved(list, glob)
  local folder, rest = glob:match('^([^*?]*)(/[^/]*[*?].*)$')
  local real = uv.fs_realpath(folder or glob)
  if real then
    list[#list + 1] = compile(vim.fs.normalize(real) .. (rest or ''), '/')
  end
end

---@type ambient.Pattern[]?
local built_in
---@type ambient.Pattern[]
local users = {}
local users_key = ''

---@return ambient.Pattern[]
local function compile_built_in()
  local list = {}
  for _, glob in ipairs(FILES) do
    list[#list + 1] = compile(glob, '/$')
  end
  for _, glob in ipairs(FOLDERS) do
    local compiled = compile(glob, '/')
    -- Only here does `#` stand for a number.
    compiled.pattern = compiled.pattern:gsub('#', '%%d%%d%%d%%d%%d+')
    list[#list + 1] = compiled
    if glob:sub(1, 1) == '.' then
      add_resolved(list, vim.fs.normalize('~/' .. glob))
    end
  end
  return list
end

--- Why `g:ambient_private` can't be used, if it can't. Nothing is shared then.
---@type string?
M.mistake = nil

--- Reads `g:ambient_private`.
---@return boolean changed
function M.reload()
  local globs = vim.g.ambient_private
  local key = globs == nil and '' or select(2, pcall(vim.json.encode, globs))
  if key == users_key then
    return false
  end
  users, users_key, M.mistake = {}, key, nil
  globs = type(globs) == 'string' and { globs } or globs or {}
  for _, glob in ipairs(vim.islist(globs) and globs or { false }) do
    if type(glob) ~= 'string' or glob == '' then
      M.mistake = 'g:ambient_private must be a list of patterns'
    elseif glob:find('[%[{%%]') or glob:sub(1, 1) == '!' then
      M.mistake = ('g:ambient_private has %q, but only *, ** and ? are wildcards'):format(glob)
    else
      glob = vim.fs.normalize(glob)
      users[#users + 1] = compile(glob, '/')
      if vim.fn.isabsolutepath(glob) == 1 then
        add_resolved(users, glob)
      end
    end
  end
  if M.mistake then
    vim.notify('Ambient shares no document: ' .. M.mistake, vim.log.levels.WARN)
  end
  return true
end

---@param list ambient.Pattern[]
---@param path string
---@return boolean
local function any_match(list, path)
  for _, entry in ipairs(list) do
    if path:find(entry.needle, 1, true) and path:find(entry.pattern) then
      return true
    end
  end
  return false
end

--- A copy's name with one addition taken off, if it has one.
---@param name string
---@return string?
local function original_of(name)
  for _, addition in ipairs(ADDITIONS) do
    local original, count = name:gsub(addition, '')
    if count > 0 then
      return original
    end
  end
end

--- Whether a name is private, without a look at the disk.
---@param name string
---@return boolean
function M.match_name(name)
  built_in = built_in or compile_built_in()
  ---@type string?
  local form = name:lower():gsub('\\', '/')
  while form do
    local path = (form:sub(1, 1) == '/' and '' or '/') .. form .. '/'
    if any_match(built_in, path) or any_match(users, path) then
      return true
    end
    form = original_of(form)
  end
  return false
end

--- Whether a path is private: by its name, by any link on the way, or by where it really is.
---@param path string
---@return boolean
function M.match(path)
  local real = uv.fs_realpath(path)
  if real and real ~= path and M.match_name(real) then
    return true
  end
  for _ = 1, MAX_LINKS do
    if M.match_name(path) then
      return true
    end
    local target = uv.fs_readlink(path)
    if not target then
      return false
    end
    path = vim.fn.isabsolutepath(target) == 1 and target
      or vim.fs.joinpath(vim.fs.dirname(path), target)
  end
  return true
end

return M
