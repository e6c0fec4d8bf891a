scriptencoding utf-8
" The chats: one for each tab. A chat is a dictionary that holds all of its own state, and its two panels.

let s:chats = {}
let s:last_id = 0

" An event that no one listens for would print a message.
augroup piact_events
  autocmd!
  autocmd User Pi* :
augroup END

function! piact#chat#all() abort
  return values(s:chats)
endfunction

function! piact#chat#current() abort
  return get(s:chats, exists('b:piact') ? b:piact.chat : get(t:, 'piact_chat'), {})
endfunction

function! piact#chat#create() abort
  call piact#session#sweep()
  let file = exists('t:piact_file') ? remove(t:, 'piact_file') : piact#context#file()
  let chat = s:orphan(file)
  if empty(chat)
    let chat = s:new(file, '')
  endif
  let t:piact_chat = chat.id
  if piact#chat#has_rival()
    call piact#ui#say('vim-pi-chat is still installed, and has the same commands. Remove it.')
  endif
  return chat
endfunction

" The chat with the tutor of Vim's folder. It belongs to no tab.
function! piact#chat#companion() abort
  let found = filter(piact#chat#all(), {_, chat -> chat.companion ==# getcwd()})
  return empty(found) ? s:new(piact#context#file(), getcwd()) : found[0]
endfunction

" `companion` is the tutor's folder, or empty for a working chat.
function! s:new(file, companion) abort
  call piact#layout#watch()
  call piact#reload#watch()
  let s:last_id += 1
  let [name, number] = [a:companion ==# '' ? '__PiChat' : '__PiCompanion', 1]
  while index(map(piact#chat#all(), 'v:val.chat.name'), name . (number > 1 ? number : '') . '__') >= 0
    let number += 1
  endwhile
  let suffix = (number > 1 ? number : '') . '__'
  let s:chats[s:last_id] = {'id': s:last_id, 'companion': a:companion, 'session': '', 'file': a:file,
        \ 'visited': piact#context#file(), 'hidden': 0, 'busy': 0, 'status': {}, 'question': {}, 'review': {},
        \ 'history': [], 'recalled': [], 'unconfirmed': [], 'drafts': {}, 'commands': [], 'models': [],
        \ 'efforts': [], 'chat': piact#buffer#new(s:last_id, 'chat', name . suffix, ['pi chat', '']),
        \ 'thinking': piact#buffer#new(s:last_id, 'thinking', name . 'Thinking' . suffix, [])}
  return s:chats[s:last_id]
endfunction

" A chat whose tab was closed waits, with its draft, for the next :PiOpen on its file.
function! s:orphan(file) abort
  let housed = map(gettabinfo(), {_, tab -> get(tab.variables, 'piact_chat')})
  return get(filter(piact#chat#all(),
        \ {_, chat -> chat.file ==# a:file && chat.companion ==# '' && index(housed, chat.id) < 0}), 0, {})
endfunction

" What the user does not ask for must not start again what has stopped.
function! piact#chat#has_stopped(chat) abort
  return get(a:chat.status, 'text', '') =~# '^agent stopped'
endfunction

function! piact#chat#has_rival() abort
  return !empty(globpath(&runtimepath, 'plugin/pi_chat.vim', 1, 1))
endfunction

function! piact#chat#close(chat) abort
  call piact#chat#request(a:chat, 'close')
  call piact#calls#question(a:chat, {})
  call piact#calls#review(a:chat, {})
  if exists('b:piact')
    stopinsert
  endif
  unlet s:chats[a:chat.id]
  call piact#reload#listen()
  call piact#buffer#wipe(a:chat.thinking)
  call piact#buffer#wipe(a:chat.chat)
  call piact#chat#announce('PiClosed')
endfunction

function! piact#chat#request(chat, do, fields = {}) abort
  let options = {}
  for name in filter(keys(g:), 'v:val =~# "^pi_chat_"')
    let options[name[8:]] = s:plain(g:[name])
  endfor
  if a:do ==# 'send'
    call add(a:chat.unconfirmed, a:fields.text)
    call piact#reload#listen()
  endif
  call piact#job#send(extend({'chat': a:chat.id, 'do': a:do, 'editor': has('nvim') ? 'Neovim' : 'Vim',
        \ 'session': a:chat.session, 'cwd': getcwd(), 'file': a:chat.file, 'hidden': a:chat.hidden,
        \ 'companion': a:chat.companion, 'options': options}, a:fields))
endfunction

function! s:plain(value) abort
  return type(a:value) == v:t_list ? map(copy(a:value), 's:plain(v:val)')
        \ : index([v:t_string, v:t_number, v:t_float, v:t_bool], type(a:value)) < 0 ? [string(a:value)] : a:value
endfunction

" Tell the hub if the chat's last window has gone, or one has come. `wake` tells it in any case.
function! piact#chat#notice_windows(chat, wake = 0) abort
  let [was_hidden, a:chat.hidden] = [a:chat.hidden, empty(win_findbuf(a:chat.chat.buffer))]
  if a:wake || a:chat.hidden != was_hidden
    call piact#chat#request(a:chat, a:chat.hidden ? 'sync' : 'open')
    if !a:chat.hidden
      call piact#chat#announce('PiOpened')
    else
      call piact#layout#hide(a:chat.thinking)
    endif
    if a:chat.hidden && a:chat.busy
      call piact#chat#say_of_hidden(a:chat, 'pi is still working.')
    endif
  endif
  call piact#question#remind(a:chat)
endfunction

function! piact#chat#say_of_hidden(chat, news) abort
  let command = a:chat is piact#chat#current() ? 'PiOpen' : 'sbuffer ' . a:chat.chat.name
  call piact#ui#say(printf('%s :%s shows it.', a:news, command))
endfunction

function! piact#chat#announce(event) abort
  execute 'doautocmd <nomodeline> User' a:event
endfunction
